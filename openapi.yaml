openapi: 3.1.0
info:
  description: |-
    Fits elastic net models, and certifies each answer as optimal.

    Data is a matrix `x` with `y`, a table with the name of its `target`, or the `moments` of rows that were reduced earlier. Options go in the JSON body, in the `options` part of a form, or in the query string. A body may be compressed with gzip or zstd. The service keeps nothing between requests.
  license:
    identifier: MIT
    name: MIT
  title: enetd
  version: 0.1.0
paths:
  /:
    get:
      operationId: page
      responses:
        '200':
          content:
            text/html:
              schema:
                type: string
          description: The web page.
      summary: The web page.
  /batch:
    post:
      operationId: batch
      parameters:
      - $ref: '#/components/parameters/target'
      - $ref: '#/components/parameters/features'
      - $ref: '#/components/parameters/exclude'
      - $ref: '#/components/parameters/categorical'
      - $ref: '#/components/parameters/reference_levels'
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/sample_weights'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/fold_ids'
      - $ref: '#/components/parameters/groups'
      - $ref: '#/components/parameters/family'
      - $ref: '#/components/parameters/tweedie_power'
      - $ref: '#/components/parameters/convention'
      - $ref: '#/components/parameters/lambda'
      - $ref: '#/components/parameters/l1_ratio'
      - $ref: '#/components/parameters/alpha'
      - $ref: '#/components/parameters/intercept'
      - $ref: '#/components/parameters/standardize'
      - $ref: '#/components/parameters/penalty_factors'
      - $ref: '#/components/parameters/lower'
      - $ref: '#/components/parameters/upper'
      - $ref: '#/components/parameters/constraints'
      - $ref: '#/components/parameters/solver'
      - $ref: '#/components/parameters/tolerance'
      - $ref: '#/components/parameters/max_iterations'
      - $ref: '#/components/parameters/learning_rate'
      - $ref: '#/components/parameters/timeout_ms'
      - $ref: '#/components/parameters/sparse_weights'
      - $ref: '#/components/parameters/lambdas'
      - $ref: '#/components/parameters/n_lambdas'
      - $ref: '#/components/parameters/lambda_min_ratio'
      - $ref: '#/components/parameters/folds'
      - $ref: '#/components/parameters/seed'
      - $ref: '#/components/parameters/fold_strategy'
      - $ref: '#/components/parameters/l1_ratios'
      - $ref: '#/components/parameters/metric'
      - $ref: '#/components/parameters/select'
      - $ref: '#/components/parameters/group_by'
      - $ref: '#/components/parameters/task'
      requestBody:
        content:
          application/json:
            examples:
              table:
                summary: A model for each shop
                value:
                  group_by:
                  - shop
                  lambda: 0.1
                  table:
                    display:
                    - end
                    - aisle
                    - end
                    - aisle
                    - aisle
                    - end
                    - aisle
                    - end
                    price:
                    - 2.0
                    - 2.5
                    - 3.0
                    - 3.5
                    - 2.0
                    - 2.4
                    - 3.1
                    - 3.6
                    shop:
                    - north
                    - north
                    - north
                    - north
                    - south
                    - south
                    - south
                    - south
                    units:
                    - 58
                    - 41
                    - 44
                    - 25
                    - 35
                    - 42
                    - 24
                    - 28
                  target: units
            schema:
              $ref: '#/components/schemas/BatchRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchReply'
            application/x-ndjson:
              schema:
                description: 'Lines of `{"progress": {"done", "total"}}`, and then one of `{"result"}` or `{"error"}`.'
                type: string
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Runs /fit or /cv on each group of a table.
  /cv:
    post:
      operationId: cv
      parameters:
      - $ref: '#/components/parameters/target'
      - $ref: '#/components/parameters/features'
      - $ref: '#/components/parameters/exclude'
      - $ref: '#/components/parameters/categorical'
      - $ref: '#/components/parameters/reference_levels'
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/sample_weights'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/fold_ids'
      - $ref: '#/components/parameters/groups'
      - $ref: '#/components/parameters/family'
      - $ref: '#/components/parameters/tweedie_power'
      - $ref: '#/components/parameters/convention'
      - $ref: '#/components/parameters/l1_ratio'
      - $ref: '#/components/parameters/alpha'
      - $ref: '#/components/parameters/intercept'
      - $ref: '#/components/parameters/standardize'
      - $ref: '#/components/parameters/penalty_factors'
      - $ref: '#/components/parameters/lower'
      - $ref: '#/components/parameters/upper'
      - $ref: '#/components/parameters/constraints'
      - $ref: '#/components/parameters/solver'
      - $ref: '#/components/parameters/tolerance'
      - $ref: '#/components/parameters/max_iterations'
      - $ref: '#/components/parameters/learning_rate'
      - $ref: '#/components/parameters/timeout_ms'
      - $ref: '#/components/parameters/sparse_weights'
      - $ref: '#/components/parameters/lambdas'
      - $ref: '#/components/parameters/n_lambdas'
      - $ref: '#/components/parameters/lambda_min_ratio'
      - $ref: '#/components/parameters/folds'
      - $ref: '#/components/parameters/seed'
      - $ref: '#/components/parameters/fold_strategy'
      - $ref: '#/components/parameters/l1_ratios'
      - $ref: '#/components/parameters/metric'
      - $ref: '#/components/parameters/select'
      requestBody:
        content:
          application/json:
            examples:
              table:
                summary: Two mixes
                value:
                  folds: 4
                  l1_ratios:
                  - 0.5
                  - 1
                  n_lambdas: 10
                  table:
                    display:
                    - end
                    - aisle
                    - end
                    - aisle
                    - aisle
                    - end
                    - aisle
                    - end
                    price:
                    - 2.0
                    - 2.5
                    - 3.0
                    - 3.5
                    - 2.0
                    - 2.4
                    - 3.1
                    - 3.6
                    shop:
                    - north
                    - north
                    - north
                    - north
                    - south
                    - south
                    - south
                    - south
                    units:
                    - 58
                    - 41
                    - 44
                    - 25
                    - 35
                    - 42
                    - 24
                    - 28
                  target: units
            schema:
              $ref: '#/components/schemas/CvRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CvReply'
            application/x-ndjson:
              schema:
                description: 'Lines of `{"progress": {"done", "total"}}`, and then one of `{"result"}` or `{"error"}`.'
                type: string
            image/svg+xml:
              schema:
                description: The plot.
                type: string
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Chooses lambda and the L1 share by cross-validation, and fits that model.
  /docs:
    get:
      operationId: docs
      responses:
        '200':
          content:
            text/html:
              schema:
                type: string
          description: This description, as a web page.
      summary: This description, as a web page.
  /fit:
    post:
      operationId: fit
      parameters:
      - $ref: '#/components/parameters/target'
      - $ref: '#/components/parameters/features'
      - $ref: '#/components/parameters/exclude'
      - $ref: '#/components/parameters/categorical'
      - $ref: '#/components/parameters/reference_levels'
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/sample_weights'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/family'
      - $ref: '#/components/parameters/tweedie_power'
      - $ref: '#/components/parameters/convention'
      - $ref: '#/components/parameters/lambda'
      - $ref: '#/components/parameters/l1_ratio'
      - $ref: '#/components/parameters/alpha'
      - $ref: '#/components/parameters/intercept'
      - $ref: '#/components/parameters/standardize'
      - $ref: '#/components/parameters/penalty_factors'
      - $ref: '#/components/parameters/lower'
      - $ref: '#/components/parameters/upper'
      - $ref: '#/components/parameters/constraints'
      - $ref: '#/components/parameters/solver'
      - $ref: '#/components/parameters/tolerance'
      - $ref: '#/components/parameters/max_iterations'
      - $ref: '#/components/parameters/learning_rate'
      - $ref: '#/components/parameters/timeout_ms'
      - $ref: '#/components/parameters/sparse_weights'
      requestBody:
        content:
          application/json:
            examples:
              matrix:
                summary: Ridge on a matrix
                value:
                  alpha: 1
                  lambda: 0.1
                  x:
                  - - 1
                    - 0
                  - - 0
                    - 1
                  - - 1
                    - 1
                  'y':
                  - 1
                  - 2
                  - 0.5
              table:
                summary: Counts from a table, with a bound
                value:
                  family: poisson
                  lambda: 0.1
                  table:
                    display:
                    - end
                    - aisle
                    - end
                    - aisle
                    - aisle
                    - end
                    - aisle
                    - end
                    price:
                    - 2.0
                    - 2.5
                    - 3.0
                    - 3.5
                    - 2.0
                    - 2.4
                    - 3.1
                    - 3.6
                    shop:
                    - north
                    - north
                    - north
                    - north
                    - south
                    - south
                    - south
                    - south
                    units:
                    - 58
                    - 41
                    - 44
                    - 25
                    - 35
                    - 42
                    - 24
                    - 28
                  target: units
                  upper:
                    price: 0
            schema:
              $ref: '#/components/schemas/FitRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitReply'
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Fits one model at one lambda.
  /healthz:
    get:
      operationId: health
      responses:
        '200':
          content:
            application/json:
              schema:
                properties:
                  status:
                    type: string
                type: object
          description: Whether the process is alive.
      summary: Whether the process is alive.
  /metrics:
    get:
      operationId: metrics
      responses:
        '200':
          content:
            application/openmetrics-text:
              schema:
                type: string
          description: Metrics for Prometheus.
      summary: Metrics for Prometheus.
  /moments:
    post:
      operationId: moments
      parameters:
      - $ref: '#/components/parameters/target'
      - $ref: '#/components/parameters/features'
      - $ref: '#/components/parameters/exclude'
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/sample_weights'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/fold_ids'
      - $ref: '#/components/parameters/timeout_ms'
      requestBody:
        content:
          application/json:
            examples:
              matrix:
                summary: Two folds
                value:
                  fold_ids:
                  - 1
                  - 2
                  - 1
                  - 2
                  - 1
                  - 2
                  x:
                  - - 1
                    - 2
                  - - 2
                    - 1
                  - - 3
                    - 5
                  - - 4
                    - 3
                  - - 5
                    - 8
                  - - 6
                    - 4
                  'y':
                  - 3
                  - 2
                  - 8
                  - 6
                  - 13
                  - 9
            schema:
              $ref: '#/components/schemas/MomentsRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MomentsReply'
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Reduces rows, or earlier sums, to sums that a fit accepts in their place.
  /openapi.json:
    get:
      operationId: openapi_json
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
          description: This description.
      summary: This description.
  /openapi.yaml:
    get:
      operationId: openapi_yaml
      responses:
        '200':
          content:
            application/yaml:
              schema:
                type: object
          description: This description.
      summary: This description.
  /path:
    post:
      operationId: path
      parameters:
      - $ref: '#/components/parameters/target'
      - $ref: '#/components/parameters/features'
      - $ref: '#/components/parameters/exclude'
      - $ref: '#/components/parameters/categorical'
      - $ref: '#/components/parameters/reference_levels'
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/sample_weights'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/family'
      - $ref: '#/components/parameters/tweedie_power'
      - $ref: '#/components/parameters/convention'
      - $ref: '#/components/parameters/l1_ratio'
      - $ref: '#/components/parameters/alpha'
      - $ref: '#/components/parameters/intercept'
      - $ref: '#/components/parameters/standardize'
      - $ref: '#/components/parameters/penalty_factors'
      - $ref: '#/components/parameters/lower'
      - $ref: '#/components/parameters/upper'
      - $ref: '#/components/parameters/constraints'
      - $ref: '#/components/parameters/solver'
      - $ref: '#/components/parameters/tolerance'
      - $ref: '#/components/parameters/max_iterations'
      - $ref: '#/components/parameters/learning_rate'
      - $ref: '#/components/parameters/timeout_ms'
      - $ref: '#/components/parameters/sparse_weights'
      - $ref: '#/components/parameters/lambdas'
      - $ref: '#/components/parameters/n_lambdas'
      - $ref: '#/components/parameters/lambda_min_ratio'
      requestBody:
        content:
          application/json:
            examples:
              matrix:
                summary: A lasso path
                value:
                  l1_ratio: 1
                  n_lambdas: 10
                  x:
                  - - 1
                    - 2
                  - - 2
                    - 1
                  - - 3
                    - 5
                  - - 4
                    - 3
                  - - 5
                    - 8
                  - - 6
                    - 4
                  'y':
                  - 3
                  - 2
                  - 8
                  - 6
                  - 13
                  - 9
            schema:
              $ref: '#/components/schemas/PathRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PathReply'
            application/x-ndjson:
              schema:
                description: 'Lines of `{"progress": {"done", "total"}}`, and then one of `{"result"}` or `{"error"}`.'
                type: string
            image/svg+xml:
              schema:
                description: The plot.
                type: string
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Fits a model at each lambda of a grid.
  /predict:
    post:
      operationId: predict
      parameters:
      - $ref: '#/components/parameters/missing'
      - $ref: '#/components/parameters/delimiter'
      - $ref: '#/components/parameters/decimal'
      - $ref: '#/components/parameters/offset'
      - $ref: '#/components/parameters/exposure'
      - $ref: '#/components/parameters/timeout_ms'
      - $ref: '#/components/parameters/model'
      - $ref: '#/components/parameters/scale'
      - $ref: '#/components/parameters/unseen_levels'
      requestBody:
        content:
          application/json:
            examples:
              matrix:
                summary: The ridge model of /fit's example
                value:
                  model:
                    family: gaussian
                    format_version: 1
                    intercept: 0
                    n_features: 2
                    terms:
                    - column: x0
                      index: 0
                      weight: 0.190616
                    - column: x1
                      index: 1
                      weight: 1.099707
                  x:
                  - - 2
                    - 1
                  - - 0
                    - 3
            schema:
              $ref: '#/components/schemas/PredictRequest'
          application/vnd.apache.arrow.file:
            schema:
              format: binary
              type: string
          application/vnd.apache.arrow.stream:
            schema:
              format: binary
              type: string
          application/vnd.apache.parquet:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Upload'
          text/csv:
            schema:
              format: binary
              type: string
          text/tab-separated-values:
            schema:
              format: binary
              type: string
        description: 'JSON holds data and options together. Any other type is a table, with the options in the query string: there a list is comma-separated, an object is `name:value` pairs with commas between, and either may be written as JSON.'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictReply'
          description: The answer, in the form that `Accept` asks for.
        '400':
          $ref: '#/components/responses/Unreadable'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '408':
          $ref: '#/components/responses/RequestTimeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '414':
          description: The URL is over 64 KiB. Send the options in a multipart upload.
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '422':
          $ref: '#/components/responses/Unprocessable'
        '431':
          description: The URL and headers are over 128 KiB.
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '504':
          $ref: '#/components/responses/Deadline'
      security:
      - {}
      - bearer: []
      summary: Applies a returned model to new rows.
  /readyz:
    get:
      operationId: ready
      responses:
        '200':
          content:
            application/json:
              schema:
                properties:
                  status:
                    type: string
                type: object
          description: Whether the service takes jobs.
        '503':
          $ref: '#/components/responses/Unavailable'
      summary: Whether the service takes jobs.
components:
  parameters:
    alpha:
      description: Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda. Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused elsewhere.
      in: query
      name: alpha
      schema:
        minimum: 0
        type: number
    categorical:
      description: The columns that are categories, although they hold numbers or are nearly all distinct.
      explode: false
      in: query
      name: categorical
      schema:
        items:
          type: string
        type: array
    constraints:
      description: Bounds on linear forms of the weights.
      in: query
      name: constraints
      schema:
        type: string
    convention:
      description: 'Whose objective and defaults to use. Without it and without `alpha`: `glmnet`''s, with an `l1_ratio` of 0.5.'
      in: query
      name: convention
      schema:
        $ref: '#/components/schemas/Convention'
    decimal:
      description: The decimal mark of a CSV file, if the file leaves it in doubt.
      in: query
      name: decimal
      schema:
        examples:
        - .
        - point
        - ','
        - comma
        type: string
    delimiter:
      description: What stands between the cells of a CSV file, if the file leaves it in doubt.
      in: query
      name: delimiter
      schema:
        examples:
        - ','
        - comma
        - ;
        - semicolon
        - "\t"
        - tab
        - '|'
        - pipe
        type: string
    exclude:
      description: The columns to leave out.
      explode: false
      in: query
      name: exclude
      schema:
        items:
          type: string
        type: array
    exposure:
      description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
      in: query
      name: exposure
      schema:
        type: string
    family:
      description: The response family. The default is `gaussian`.
      in: query
      name: family
      schema:
        $ref: '#/components/schemas/FamilyName'
    features:
      description: The columns to use, in this order. By default, all that have no other role.
      explode: false
      in: query
      name: features
      schema:
        items:
          type: string
        type: array
    fold_ids:
      description: Each row's fold, or the column that holds them.
      in: query
      name: fold_ids
      schema:
        type: string
    fold_strategy:
      description: How rows fall into folds. The default is `shuffled`.
      in: query
      name: fold_strategy
      schema:
        $ref: '#/components/schemas/FoldStrategy'
    folds:
      description: How many folds. The default is 10, or as many as the rows allow.
      in: query
      name: folds
      schema:
        maximum: 10000
        minimum: 2
        type: integer
    group_by:
      description: The columns whose values, taken together, name each row's group.
      explode: false
      in: query
      name: group_by
      schema:
        items:
          type: string
        maxItems: 16
        type: array
    groups:
      description: Each row's group, or the column that holds them. Shuffled folds keep a group together.
      in: query
      name: groups
      schema:
        type: string
    intercept:
      description: Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
      in: query
      name: intercept
      schema:
        type: boolean
    l1_ratio:
      description: 'The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when `glmnet` is named.'
      in: query
      name: l1_ratio
      schema:
        maximum: 1.0
        minimum: 0.0
        type: number
    l1_ratios:
      description: Several L1 shares to choose among, in place of `l1_ratio`.
      explode: false
      in: query
      name: l1_ratios
      schema:
        items:
          maximum: 1.0
          minimum: 0.0
          type: number
        maxItems: 100
        type: array
    lambda:
      description: The strength of the penalty. `/fit` needs it.
      in: query
      name: lambda
      schema:
        minimum: 0
        type: number
    lambda_min_ratio:
      description: The automatic grid's last lambda over its first. The default is 1e-4 with more rows than features, and else 1e-2.
      in: query
      name: lambda_min_ratio
      schema:
        exclusiveMaximum: 1
        exclusiveMinimum: 0
        type: number
    lambdas:
      description: The lambdas to solve at, answered in this order.
      explode: false
      in: query
      name: lambdas
      schema:
        items:
          minimum: 0
          type: number
        maxItems: 10000
        type: array
    learning_rate:
      description: The step size of `subgradient`. By default a safe one is chosen.
      in: query
      name: learning_rate
      schema:
        exclusiveMinimum: 0
        type: number
    lower:
      description: 'The least value of each weight: one for all, an array, or an object by name. Null is none.'
      in: query
      name: lower
      schema:
        type: string
    max_iterations:
      description: A cap on iterations at each lambda. With one, an answer may come back not converged.
      in: query
      name: max_iterations
      schema:
        minimum: 1
        type: integer
    metric:
      description: How held-out rows are scored. The default is `deviance`.
      in: query
      name: metric
      schema:
        $ref: '#/components/schemas/Metric'
    missing:
      description: What to do with missing cells. The default is `error`; `/predict` follows its model.
      in: query
      name: missing
      schema:
        $ref: '#/components/schemas/Missing'
    model:
      description: The `model` of an earlier reply.
      in: query
      name: model
      schema:
        type: string
    n_lambdas:
      description: How many lambdas the automatic grid has. The default is 100.
      in: query
      name: n_lambdas
      schema:
        maximum: 10000
        minimum: 1
        type: integer
    offset:
      description: A known term of each row's linear predictor, or the column that holds them.
      in: query
      name: offset
      schema:
        type: string
    penalty_factors:
      description: 'A multiplier of each feature''s penalty: one for all, an array, or an object by the name of a feature or column. The default is 1.'
      in: query
      name: penalty_factors
      schema:
        type: string
    reference_levels:
      description: For each column named, the level that gets no indicator.
      in: query
      name: reference_levels
      schema:
        type: string
    sample_weights:
      description: A weight of 0 or more for each row, or the column that holds them.
      in: query
      name: sample_weights
      schema:
        type: string
    scale:
      description: The scale of the predictions. The default is `response`.
      in: query
      name: scale
      schema:
        $ref: '#/components/schemas/Scale'
    seed:
      description: The seed of shuffled folds. The default is 0.
      in: query
      name: seed
      schema:
        minimum: 0
        type: integer
    select:
      description: Which lambda is chosen. The default is `min`.
      in: query
      name: select
      schema:
        $ref: '#/components/schemas/Select'
    solver:
      description: The method. The default is `auto`.
      in: query
      name: solver
      schema:
        $ref: '#/components/schemas/Solver'
    sparse_weights:
      description: Whether to return `nonzero` in place of each dense `weights`. The default is false.
      in: query
      name: sparse_weights
      schema:
        type: boolean
    standardize:
      description: Whether to penalise each weight in units of its column's standard deviation. The default is true under `glmnet` only.
      in: query
      name: standardize
      schema:
        type: boolean
    target:
      description: The column to predict.
      in: query
      name: target
      schema:
        type: string
    task:
      description: The job to run on each group. The default is `fit`.
      in: query
      name: task
      schema:
        $ref: '#/components/schemas/Task'
    timeout_ms:
      description: A deadline in milliseconds. It can only shorten the server's.
      in: query
      name: timeout_ms
      schema:
        minimum: 1
        type: integer
    tolerance:
      description: The largest `kkt_violation` that counts as converged. The default is 1e-9.
      in: query
      name: tolerance
      schema:
        exclusiveMinimum: 0
        type: number
    tweedie_power:
      description: The variance power of `tweedie`. The default is 1.5.
      in: query
      name: tweedie_power
      schema:
        maximum: 2.0
        minimum: 1.0
        type: number
    unseen_levels:
      description: What to do with a level that the model was not fitted to. The default is `error`.
      in: query
      name: unseen_levels
      schema:
        $ref: '#/components/schemas/UnseenLevels'
    upper:
      description: 'The greatest value of each weight: one for all, an array, or an object by name. Null is none.'
      in: query
      name: upper
      schema:
        type: string
  responses:
    Deadline:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The deadline passed.
    Internal:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: A bug in the service.
    RequestTimeout:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The request was sent too slowly.
    TooLarge:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The request is past a limit, which `detail` names.
    Unauthorized:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The API key is absent or wrong.
    Unavailable:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The service is busy or shutting down. Try again after `Retry-After`.
      headers:
        Retry-After:
          description: Seconds to wait.
          schema:
            type: integer
    Unprocessable:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The request is readable but wrong, or has no certified answer.
    Unreadable:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The body is not in the format that it claims.
    UnsupportedMediaType:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: The content type or encoding is not supported.
  schemas:
    BatchReply:
      description: The outcome for each group.
      properties:
        groups:
          description: The groups, sorted by key.
          items:
            $ref: '#/components/schemas/Group'
          type: array
        timing:
          $ref: '#/components/schemas/Timing'
        warnings:
          description: What the caller should know about how the table was read.
          items:
            type: string
          type: array
      required:
      - groups
      - warnings
      - timing
      type: object
    BatchRequest:
      additionalProperties: false
      properties:
        alpha:
          description: Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda. Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused elsewhere.
          minimum: 0
          type: number
        categorical:
          description: The columns that are categories, although they hold numbers or are nearly all distinct.
          items:
            type: string
          type: array
        constraints:
          description: Bounds on linear forms of the weights.
          items:
            $ref: '#/components/schemas/Constraint'
          maxItems: 10000
          type: array
        convention:
          $ref: '#/components/schemas/Convention'
          description: 'Whose objective and defaults to use. Without it and without `alpha`: `glmnet`''s, with an `l1_ratio` of 0.5.'
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exclude:
          description: The columns to leave out.
          items:
            type: string
          type: array
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        family:
          $ref: '#/components/schemas/FamilyName'
          description: The response family. The default is `gaussian`.
        features:
          description: The columns to use, in this order. By default, all that have no other role.
          items:
            type: string
          type: array
        fold_ids:
          description: Each row's fold, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
              - string
            type: array
          - type: string
        fold_strategy:
          $ref: '#/components/schemas/FoldStrategy'
          description: How rows fall into folds. The default is `shuffled`.
        folds:
          description: How many folds. The default is 10, or as many as the rows allow.
          maximum: 10000
          minimum: 2
          type: integer
        group_by:
          description: The columns whose values, taken together, name each row's group.
          items:
            type: string
          maxItems: 16
          type: array
        groups:
          description: Each row's group, or the column that holds them. Shuffled folds keep a group together.
          oneOf:
          - items:
              type:
              - number
              - string
            type: array
          - type: string
        intercept:
          description: Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
          type: boolean
        l1_ratio:
          description: 'The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when `glmnet` is named.'
          maximum: 1.0
          minimum: 0.0
          type: number
        l1_ratios:
          description: Several L1 shares to choose among, in place of `l1_ratio`.
          items:
            maximum: 1.0
            minimum: 0.0
            type: number
          maxItems: 100
          type: array
        lambda:
          description: The strength of the penalty. `/fit` needs it.
          minimum: 0
          type: number
        lambda_min_ratio:
          description: The automatic grid's last lambda over its first. The default is 1e-4 with more rows than features, and else 1e-2.
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        lambdas:
          description: The lambdas to solve at, answered in this order.
          items:
            minimum: 0
            type: number
          maxItems: 10000
          type: array
        learning_rate:
          description: The step size of `subgradient`. By default a safe one is chosen.
          exclusiveMinimum: 0
          type: number
        lower:
          description: 'The least value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        max_iterations:
          description: A cap on iterations at each lambda. With one, an answer may come back not converged.
          minimum: 1
          type: integer
        metric:
          $ref: '#/components/schemas/Metric'
          description: How held-out rows are scored. The default is `deviance`.
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        n_lambdas:
          description: How many lambdas the automatic grid has. The default is 100.
          maximum: 10000
          minimum: 1
          type: integer
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        penalty_factors:
          description: 'A multiplier of each feature''s penalty: one for all, an array, or an object by the name of a feature or column. The default is 1.'
          oneOf:
          - type: number
          - items:
              minimum: 0
              type: number
            type: array
          - additionalProperties:
              minimum: 0
              type: number
            type: object
        reference_levels:
          additionalProperties:
            type: string
          description: For each column named, the level that gets no indicator.
          type: object
        sample_weights:
          description: A weight of 0 or more for each row, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        seed:
          description: The seed of shuffled folds. The default is 0.
          minimum: 0
          type: integer
        select:
          $ref: '#/components/schemas/Select'
          description: Which lambda is chosen. The default is `min`.
        solver:
          $ref: '#/components/schemas/Solver'
          description: The method. The default is `auto`.
        sparse_weights:
          description: Whether to return `nonzero` in place of each dense `weights`. The default is false.
          type: boolean
        standardize:
          description: Whether to penalise each weight in units of its column's standard deviation. The default is true under `glmnet` only.
          type: boolean
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        target:
          description: The column to predict.
          type: string
        task:
          $ref: '#/components/schemas/Task'
          description: The job to run on each group. The default is `fit`.
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        tolerance:
          description: The largest `kkt_violation` that counts as converged. The default is 1e-9.
          exclusiveMinimum: 0
          type: number
        tweedie_power:
          description: The variance power of `tweedie`. The default is 1.5.
          maximum: 2.0
          minimum: 1.0
          type: number
        upper:
          description: 'The greatest value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
      type: object
    Code:
      description: The kind of an [`Error`]. Clients match on its name, so names never change.
      enum:
      - unreadable
      - unauthorized
      - not_found
      - method_not_allowed
      - request_timeout
      - too_large
      - unsupported_media_type
      - unknown_field
      - invalid_option
      - invalid_data
      - missing_value
      - infeasible
      - unbounded
      - diverged
      - not_certified
      - busy
      - draining
      - deadline
      - cancelled
      - internal
      type: string
    ColumnId:
      description: A column, as the caller knows it.
      oneOf:
      - description: Counted from 0.
        minimum: 0
        type: integer
      - description: As in the table's header.
        type: string
    Constraint:
      additionalProperties: false
      description: Holds the sum of coefficient × weight between `lower` and `upper`. A feature that `coefficients` leaves out has coefficient 0.
      properties:
        coefficients:
          oneOf:
          - type: number
          - items:
              type: number
            type: array
          - additionalProperties:
              type: number
            type: object
        lower:
          type:
          - number
          - 'null'
        upper:
          type:
          - number
          - 'null'
      required:
      - coefficients
      type: object
    Convention:
      description: Whose objective and defaults to use.
      enum:
      - qp
      - mse
      - glmnet
      - sklearn
      type: string
    Curve:
      description: The held-out scores of one L1 share.
      properties:
        fold_scores:
          description: The score of each fold at each lambda.
          items:
            items:
              format: double
              type: number
            type: array
          type: array
        l1_ratio:
          description: The L1 share.
          format: double
          type: number
        lambdas:
          description: The grid.
          items:
            format: double
            type: number
          type: array
        mean:
          description: The weighted mean of the folds' scores at each lambda.
          items:
            format: double
            type: number
          type: array
        nonzero:
          description: The number of nonzero weights at each lambda, fitted to all the data.
          items:
            minimum: 0
            type: integer
          type: array
        standard_error:
          description: The standard error of `mean`.
          items:
            format: double
            type: number
          type: array
      required:
      - l1_ratio
      - lambdas
      - mean
      - standard_error
      - fold_scores
      - nonzero
      type: object
    CvReply:
      description: The held-out scores, and the model that they choose.
      properties:
        curves:
          description: One for each L1 share.
          items:
            $ref: '#/components/schemas/Curve'
          type: array
        fit:
          $ref: '#/components/schemas/FitReply'
        fold_ids:
          description: |-
            The fold of each row that was used, or its block under `forward`. With `moments`, the id of
            each fold.
          items:
            $ref: '#/components/schemas/Label'
          type: array
        l1_ratio:
          description: The chosen L1 share.
          format: double
          type: number
        lambda_1se:
          description: The largest lambda within one standard error of the best.
          format: double
          type: number
        lambda_min:
          description: The lambda with the best mean score.
          format: double
          type: number
        settings:
          $ref: '#/components/schemas/CvSettings'
        timing:
          $ref: '#/components/schemas/Timing'
        warnings:
          description: What the caller should know about the data and the choice.
          items:
            type: string
          type: array
      required:
      - curves
      - l1_ratio
      - lambda_min
      - lambda_1se
      - fold_ids
      - fit
      - settings
      - warnings
      - timing
      type: object
    CvRequest:
      additionalProperties: false
      properties:
        alpha:
          description: Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda. Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused elsewhere.
          minimum: 0
          type: number
        categorical:
          description: The columns that are categories, although they hold numbers or are nearly all distinct.
          items:
            type: string
          type: array
        constraints:
          description: Bounds on linear forms of the weights.
          items:
            $ref: '#/components/schemas/Constraint'
          maxItems: 10000
          type: array
        convention:
          $ref: '#/components/schemas/Convention'
          description: 'Whose objective and defaults to use. Without it and without `alpha`: `glmnet`''s, with an `l1_ratio` of 0.5.'
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exclude:
          description: The columns to leave out.
          items:
            type: string
          type: array
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        family:
          $ref: '#/components/schemas/FamilyName'
          description: The response family. The default is `gaussian`.
        feature_names:
          description: The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
          items:
            type: string
          type: array
        features:
          description: The columns to use, in this order. By default, all that have no other role.
          items:
            type: string
          type: array
        fold_ids:
          description: Each row's fold, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
              - string
            type: array
          - type: string
        fold_strategy:
          $ref: '#/components/schemas/FoldStrategy'
          description: How rows fall into folds. The default is `shuffled`.
        folds:
          description: How many folds. The default is 10, or as many as the rows allow.
          maximum: 10000
          minimum: 2
          type: integer
        groups:
          description: Each row's group, or the column that holds them. Shuffled folds keep a group together.
          oneOf:
          - items:
              type:
              - number
              - string
            type: array
          - type: string
        intercept:
          description: Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
          type: boolean
        l1_ratio:
          description: 'The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when `glmnet` is named.'
          maximum: 1.0
          minimum: 0.0
          type: number
        l1_ratios:
          description: Several L1 shares to choose among, in place of `l1_ratio`.
          items:
            maximum: 1.0
            minimum: 0.0
            type: number
          maxItems: 100
          type: array
        lambda_min_ratio:
          description: The automatic grid's last lambda over its first. The default is 1e-4 with more rows than features, and else 1e-2.
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        lambdas:
          description: The lambdas to solve at, answered in this order.
          items:
            minimum: 0
            type: number
          maxItems: 10000
          type: array
        learning_rate:
          description: The step size of `subgradient`. By default a safe one is chosen.
          exclusiveMinimum: 0
          type: number
        lower:
          description: 'The least value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        max_iterations:
          description: A cap on iterations at each lambda. With one, an answer may come back not converged.
          minimum: 1
          type: integer
        metric:
          $ref: '#/components/schemas/Metric'
          description: How held-out rows are scored. The default is `deviance`.
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        moments:
          description: Whole replies of `/moments`, in any order, in place of rows. Gaussian only.
          items:
            $ref: '#/components/schemas/MomentsReply'
          type: array
        n_lambdas:
          description: How many lambdas the automatic grid has. The default is 100.
          maximum: 10000
          minimum: 1
          type: integer
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        penalty_factors:
          description: 'A multiplier of each feature''s penalty: one for all, an array, or an object by the name of a feature or column. The default is 1.'
          oneOf:
          - type: number
          - items:
              minimum: 0
              type: number
            type: array
          - additionalProperties:
              minimum: 0
              type: number
            type: object
        reference_levels:
          additionalProperties:
            type: string
          description: For each column named, the level that gets no indicator.
          type: object
        sample_weights:
          description: A weight of 0 or more for each row, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        seed:
          description: The seed of shuffled folds. The default is 0.
          minimum: 0
          type: integer
        select:
          $ref: '#/components/schemas/Select'
          description: Which lambda is chosen. The default is `min`.
        solver:
          $ref: '#/components/schemas/Solver'
          description: The method. The default is `auto`.
        sparse_weights:
          description: Whether to return `nonzero` in place of each dense `weights`. The default is false.
          type: boolean
        standardize:
          description: Whether to penalise each weight in units of its column's standard deviation. The default is true under `glmnet` only.
          type: boolean
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        target:
          description: The column to predict.
          type: string
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        tolerance:
          description: The largest `kkt_violation` that counts as converged. The default is 1e-9.
          exclusiveMinimum: 0
          type: number
        tweedie_power:
          description: The variance power of `tweedie`. The default is 1.5.
          maximum: 2.0
          minimum: 1.0
          type: number
        upper:
          description: 'The greatest value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        x:
          description: 'The features: an array of rows, or a sparse matrix. `X` is the same.'
          oneOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - $ref: '#/components/schemas/SparseMatrix'
        'y':
          description: 'The response of each row. For `binomial`: shares from 0 to 1, booleans, or two labels, of which the later in sorted order is positive.'
          items:
            type:
            - number
            - string
            - boolean
          type: array
      type: object
    CvSettings:
      description: How the choice was made, with the defaults filled in.
      properties:
        fold_strategy:
          $ref: '#/components/schemas/FoldStrategy'
          description: Absent if the folds were given.
        folds:
          description: The number of folds.
          minimum: 0
          type: integer
        metric:
          $ref: '#/components/schemas/Metric'
        seed:
          description: The seed of shuffled folds.
          format: int64
          minimum: 0
          type: integer
        select:
          $ref: '#/components/schemas/Select'
      required:
      - folds
      - metric
      - select
      type: object
    Diagnostics:
      description: How good an answer is, and how it was reached.
      properties:
        converged:
          description: Whether `kkt_violation` is within the tolerance, or within the rounding error of computing it.
          type: boolean
        deviance_explained:
          description: The share of the null model's deviance that the model explains. Absent if that deviance is 0.
          format: double
          type: number
        dual_residual:
          description: Clarabel's dual residual, before polishing.
          format: double
          type: number
        duality_gap:
          description: A bound on how far `objective` is above the optimum. Absent if a feature has no penalty or bound.
          format: double
          type: number
        iterations:
          description: That solver's iterations at this lambda.
          minimum: 0
          type: integer
        kkt_violation:
          description: The largest distance of any coordinate from its optimality condition, free of units.
          format: double
          type: number
        multipliers:
          description: 'Each constraint''s multiplier: positive at its upper bound, negative at its lower, else 0.'
          items:
            format: double
            type: number
          type: array
        nonzero:
          description: The number of nonzero weights.
          minimum: 0
          type: integer
        objective:
          description: The objective, in the request's convention.
          format: double
          type: number
        primal_residual:
          description: Clarabel's primal residual, before polishing.
          format: double
          type: number
        solver:
          $ref: '#/components/schemas/Solver'
          description: The solver that gave the answer.
        status:
          description: Clarabel's own status, if it gave the answer.
          type: string
      required:
      - converged
      - solver
      - iterations
      - objective
      - kkt_violation
      - nonzero
      type: object
    FamilyName:
      description: A response family. `binomial` has the logit link; `poisson`, `gamma` and `tweedie` the log link.
      enum:
      - gaussian
      - binomial
      - poisson
      - gamma
      - tweedie
      type: string
    FitReply:
      allOf:
      - $ref: '#/components/schemas/Point'
      - properties:
          feature_names:
            description: The name of each feature, in the order of the weights.
            items:
              type: string
            type: array
          model:
            $ref: '#/components/schemas/Model'
          settings:
            $ref: '#/components/schemas/Settings'
          timing:
            $ref: '#/components/schemas/Timing'
          warnings:
            description: What the caller should know about the data and the answer.
            items:
              type: string
            type: array
        required:
        - feature_names
        - model
        - settings
        - warnings
        - timing
        type: object
      description: One model at one lambda.
    FitRequest:
      additionalProperties: false
      properties:
        alpha:
          description: Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda. Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused elsewhere.
          minimum: 0
          type: number
        categorical:
          description: The columns that are categories, although they hold numbers or are nearly all distinct.
          items:
            type: string
          type: array
        constraints:
          description: Bounds on linear forms of the weights.
          items:
            $ref: '#/components/schemas/Constraint'
          maxItems: 10000
          type: array
        convention:
          $ref: '#/components/schemas/Convention'
          description: 'Whose objective and defaults to use. Without it and without `alpha`: `glmnet`''s, with an `l1_ratio` of 0.5.'
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exclude:
          description: The columns to leave out.
          items:
            type: string
          type: array
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        family:
          $ref: '#/components/schemas/FamilyName'
          description: The response family. The default is `gaussian`.
        feature_names:
          description: The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
          items:
            type: string
          type: array
        features:
          description: The columns to use, in this order. By default, all that have no other role.
          items:
            type: string
          type: array
        intercept:
          description: Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
          type: boolean
        l1_ratio:
          description: 'The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when `glmnet` is named.'
          maximum: 1.0
          minimum: 0.0
          type: number
        lambda:
          description: The strength of the penalty. `/fit` needs it.
          minimum: 0
          type: number
        learning_rate:
          description: The step size of `subgradient`. By default a safe one is chosen.
          exclusiveMinimum: 0
          type: number
        lower:
          description: 'The least value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        max_iterations:
          description: A cap on iterations at each lambda. With one, an answer may come back not converged.
          minimum: 1
          type: integer
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        moments:
          description: Whole replies of `/moments`, in any order, in place of rows. Gaussian only.
          items:
            $ref: '#/components/schemas/MomentsReply'
          type: array
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        penalty_factors:
          description: 'A multiplier of each feature''s penalty: one for all, an array, or an object by the name of a feature or column. The default is 1.'
          oneOf:
          - type: number
          - items:
              minimum: 0
              type: number
            type: array
          - additionalProperties:
              minimum: 0
              type: number
            type: object
        reference_levels:
          additionalProperties:
            type: string
          description: For each column named, the level that gets no indicator.
          type: object
        sample_weights:
          description: A weight of 0 or more for each row, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        solver:
          $ref: '#/components/schemas/Solver'
          description: The method. The default is `auto`.
        sparse_weights:
          description: Whether to return `nonzero` in place of each dense `weights`. The default is false.
          type: boolean
        standardize:
          description: Whether to penalise each weight in units of its column's standard deviation. The default is true under `glmnet` only.
          type: boolean
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        target:
          description: The column to predict.
          type: string
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        tolerance:
          description: The largest `kkt_violation` that counts as converged. The default is 1e-9.
          exclusiveMinimum: 0
          type: number
        tweedie_power:
          description: The variance power of `tweedie`. The default is 1.5.
          maximum: 2.0
          minimum: 1.0
          type: number
        upper:
          description: 'The greatest value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        x:
          description: 'The features: an array of rows, or a sparse matrix. `X` is the same.'
          oneOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - $ref: '#/components/schemas/SparseMatrix'
        'y':
          description: 'The response of each row. For `binomial`: shares from 0 to 1, booleans, or two labels, of which the later in sorted order is positive.'
          items:
            type:
            - number
            - string
            - boolean
          type: array
      type: object
    FoldStrategy:
      description: How rows fall into folds.
      enum:
      - shuffled
      - forward
      type: string
    FoldSums:
      additionalProperties: false
      description: The sums of one fold, over the features and, last, the response less its offset.
      properties:
        cross_products:
          description: The symmetric matrix of the weighted sums of products of deviations from the means.
          items:
            items:
              format: double
              type: number
            type: array
          type: array
        id:
          $ref: '#/components/schemas/Label'
          description: The fold's id, if `fold_ids` were given.
        mean_remainders:
          description: What rounding took from each mean. It matters when a mean dwarfs its spread.
          items:
            format: double
            type: number
          type: array
        means:
          description: The weighted means, rounded.
          items:
            format: double
            type: number
          type: array
        rows:
          description: The number of rows.
          minimum: 0
          type: integer
        weight:
          description: The sum of their sample weights.
          format: double
          type: number
      required:
      - rows
      - weight
      - means
      - mean_remainders
      - cross_products
      type: object
    Group:
      description: One group, with its `result` or its `error`.
      properties:
        error:
          $ref: '#/components/schemas/Problem'
          description: Why the group has no result. Its `row` counts the rows of the whole table.
        key:
          $ref: '#/components/schemas/Key'
        result:
          $ref: '#/components/schemas/TaskReply'
          description: The reply of `/fit` or `/cv` to this group's rows.
      required:
      - key
      type: object
    Key:
      description: A group's value in the `group_by` column, or its values in several.
      oneOf:
      - $ref: '#/components/schemas/Label'
      - items:
          $ref: '#/components/schemas/Label'
        type: array
    Label:
      description: A class, fold or group, as the caller wrote it.
      oneOf:
      - description: A boolean.
        type: boolean
      - description: A number.
        format: double
        type: number
      - description: Text.
        type: string
    Metric:
      description: How held-out rows are scored.
      enum:
      - deviance
      - mae
      - auc
      - misclassification
      type: string
    Missing:
      description: What to do with missing cells.
      enum:
      - error
      - drop
      - impute
      type: string
    Model:
      additionalProperties: false
      description: All that is needed to score new rows.
      properties:
        classes:
          description: The negative and then the positive label of a binomial response.
          items:
            $ref: '#/components/schemas/Label'
          maxItems: 2
          minItems: 2
          type: array
        family:
          $ref: '#/components/schemas/FamilyName'
          description: The response family, which decides the link.
        format_version:
          description: 'The version of this document''s format: 1.'
          format: int32
          minimum: 0
          type: integer
        intercept:
          description: The constant term of the linear predictor.
          format: double
          type: number
        levels:
          additionalProperties:
            items:
              type: string
            type: array
          description: For each text column that has a term, the levels that the model knows.
          propertyNames:
            type: string
          type: object
        n_features:
          description: How many features the model was fitted to, those with weight 0 included.
          minimum: 0
          type: integer
        offset:
          $ref: '#/components/schemas/Offset'
          description: Present if the model was fitted with an offset or exposure, which new rows then need too.
        terms:
          description: The features whose weight is not 0.
          items:
            $ref: '#/components/schemas/Term'
          type: array
      required:
      - format_version
      - family
      - intercept
      - n_features
      - terms
      type: object
    MomentsReply:
      additionalProperties: false
      description: All that least squares needs of some rows.
      properties:
        feature_names:
          description: The features, in the order of the sums. The response comes after them.
          items:
            type: string
          type: array
        folds:
          description: The sums of each fold, sorted by id, or of all rows without `fold_ids`.
          items:
            $ref: '#/components/schemas/FoldSums'
          type: array
        format_version:
          description: 'The version of this document''s format: 1.'
          format: int32
          minimum: 0
          type: integer
        offset:
          $ref: '#/components/schemas/Offset'
          description: Present if an offset was taken from the response.
        target:
          description: The column of the response, if a column held it.
          type: string
        timing:
          $ref: '#/components/schemas/Timing'
        warnings:
          description: What the caller should know about how the data was read.
          items:
            type: string
          type: array
      required:
      - format_version
      - feature_names
      - folds
      type: object
    MomentsRequest:
      additionalProperties: false
      properties:
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exclude:
          description: The columns to leave out.
          items:
            type: string
          type: array
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        feature_names:
          description: The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
          items:
            type: string
          type: array
        features:
          description: The columns to use, in this order. By default, all that have no other role.
          items:
            type: string
          type: array
        fold_ids:
          description: Each row's fold, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
              - string
            type: array
          - type: string
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        moments:
          description: Whole replies of `/moments`, in any order, in place of rows. Gaussian only.
          items:
            $ref: '#/components/schemas/MomentsReply'
          type: array
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        sample_weights:
          description: A weight of 0 or more for each row, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        target:
          description: The column to predict.
          type: string
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        x:
          description: 'The features: an array of rows, or a sparse matrix. `X` is the same.'
          oneOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - $ref: '#/components/schemas/SparseMatrix'
        'y':
          description: 'The response of each row. For `binomial`: shares from 0 to 1, booleans, or two labels, of which the later in sorted order is positive.'
          items:
            type:
            - number
            - string
            - boolean
          type: array
      type: object
    Nonzero:
      description: The weights that are not 0.
      properties:
        indices:
          description: Their features, ascending and counted from 0.
          items:
            minimum: 0
            type: integer
          type: array
        values:
          description: The weights.
          items:
            format: double
            type: number
          type: array
      required:
      - indices
      - values
      type: object
    Offset:
      additionalProperties: false
      description: A known term of the linear predictor.
      properties:
        column:
          description: The column that held it, if a column did.
          type: string
        exposure:
          description: Whether it was given as an exposure, whose logarithm is the offset.
          type: boolean
      required:
      - exposure
      type: object
    PathReply:
      description: The models along a grid of lambdas.
      properties:
        feature_names:
          description: The name of each feature, in the order of the weights.
          items:
            type: string
          type: array
        points:
          description: One for each lambda, in the grid's order.
          items:
            $ref: '#/components/schemas/Point'
          type: array
        settings:
          $ref: '#/components/schemas/Settings'
        timing:
          $ref: '#/components/schemas/Timing'
        warnings:
          description: What the caller should know about the data and the answers.
          items:
            type: string
          type: array
      required:
      - points
      - feature_names
      - settings
      - warnings
      - timing
      type: object
    PathRequest:
      additionalProperties: false
      properties:
        alpha:
          description: Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda. Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused elsewhere.
          minimum: 0
          type: number
        categorical:
          description: The columns that are categories, although they hold numbers or are nearly all distinct.
          items:
            type: string
          type: array
        constraints:
          description: Bounds on linear forms of the weights.
          items:
            $ref: '#/components/schemas/Constraint'
          maxItems: 10000
          type: array
        convention:
          $ref: '#/components/schemas/Convention'
          description: 'Whose objective and defaults to use. Without it and without `alpha`: `glmnet`''s, with an `l1_ratio` of 0.5.'
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exclude:
          description: The columns to leave out.
          items:
            type: string
          type: array
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        family:
          $ref: '#/components/schemas/FamilyName'
          description: The response family. The default is `gaussian`.
        feature_names:
          description: The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
          items:
            type: string
          type: array
        features:
          description: The columns to use, in this order. By default, all that have no other role.
          items:
            type: string
          type: array
        intercept:
          description: Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
          type: boolean
        l1_ratio:
          description: 'The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when `glmnet` is named.'
          maximum: 1.0
          minimum: 0.0
          type: number
        lambda_min_ratio:
          description: The automatic grid's last lambda over its first. The default is 1e-4 with more rows than features, and else 1e-2.
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        lambdas:
          description: The lambdas to solve at, answered in this order.
          items:
            minimum: 0
            type: number
          maxItems: 10000
          type: array
        learning_rate:
          description: The step size of `subgradient`. By default a safe one is chosen.
          exclusiveMinimum: 0
          type: number
        lower:
          description: 'The least value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        max_iterations:
          description: A cap on iterations at each lambda. With one, an answer may come back not converged.
          minimum: 1
          type: integer
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        moments:
          description: Whole replies of `/moments`, in any order, in place of rows. Gaussian only.
          items:
            $ref: '#/components/schemas/MomentsReply'
          type: array
        n_lambdas:
          description: How many lambdas the automatic grid has. The default is 100.
          maximum: 10000
          minimum: 1
          type: integer
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        penalty_factors:
          description: 'A multiplier of each feature''s penalty: one for all, an array, or an object by the name of a feature or column. The default is 1.'
          oneOf:
          - type: number
          - items:
              minimum: 0
              type: number
            type: array
          - additionalProperties:
              minimum: 0
              type: number
            type: object
        reference_levels:
          additionalProperties:
            type: string
          description: For each column named, the level that gets no indicator.
          type: object
        sample_weights:
          description: A weight of 0 or more for each row, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        solver:
          $ref: '#/components/schemas/Solver'
          description: The method. The default is `auto`.
        sparse_weights:
          description: Whether to return `nonzero` in place of each dense `weights`. The default is false.
          type: boolean
        standardize:
          description: Whether to penalise each weight in units of its column's standard deviation. The default is true under `glmnet` only.
          type: boolean
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        target:
          description: The column to predict.
          type: string
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        tolerance:
          description: The largest `kkt_violation` that counts as converged. The default is 1e-9.
          exclusiveMinimum: 0
          type: number
        tweedie_power:
          description: The variance power of `tweedie`. The default is 1.5.
          maximum: 2.0
          minimum: 1.0
          type: number
        upper:
          description: 'The greatest value of each weight: one for all, an array, or an object by name. Null is none.'
          oneOf:
          - type: number
          - items:
              type:
              - number
              - 'null'
            type: array
          - additionalProperties:
              type:
              - number
              - 'null'
            type: object
        x:
          description: 'The features: an array of rows, or a sparse matrix. `X` is the same.'
          oneOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - $ref: '#/components/schemas/SparseMatrix'
        'y':
          description: 'The response of each row. For `binomial`: shares from 0 to 1, booleans, or two labels, of which the later in sorted order is positive.'
          items:
            type:
            - number
            - string
            - boolean
          type: array
      type: object
    Point:
      description: The model at one lambda.
      properties:
        diagnostics:
          $ref: '#/components/schemas/Diagnostics'
        intercept:
          description: The intercept, or 0 without one.
          format: double
          type: number
        lambda:
          description: The strength of the penalty.
          format: double
          type: number
        nonzero:
          $ref: '#/components/schemas/Nonzero'
          description: Under `sparse_weights`, the weights that are not 0.
        weights:
          description: A weight for each feature, in the caller's units. Absent under `sparse_weights`.
          items:
            format: double
            type: number
          type: array
      required:
      - intercept
      - lambda
      - diagnostics
      type: object
    PredictReply:
      description: A prediction for each row.
      properties:
        labels:
          description: For a binomial model, the likelier class of each row.
          items:
            $ref: '#/components/schemas/Label'
          type: array
        predictions:
          description: On the scale that was asked for. For a binomial model, of the positive class.
          items:
            format: double
            type: number
          type: array
        timing:
          $ref: '#/components/schemas/Timing'
        warnings:
          description: What the caller should know about how the data was read.
          items:
            type: string
          type: array
      required:
      - predictions
      - warnings
      - timing
      type: object
    PredictRequest:
      additionalProperties: false
      properties:
        decimal:
          description: The decimal mark of a CSV file, if the file leaves it in doubt.
          examples:
          - .
          - point
          - ','
          - comma
          type: string
        delimiter:
          description: What stands between the cells of a CSV file, if the file leaves it in doubt.
          examples:
          - ','
          - comma
          - ;
          - semicolon
          - "\t"
          - tab
          - '|'
          - pipe
          type: string
        exposure:
          description: Each row's exposure, whose logarithm is the offset, or the column that holds them. It must be above 0, except on a row whose sample weight is 0.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        feature_names:
          description: The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
          items:
            type: string
          type: array
        missing:
          $ref: '#/components/schemas/Missing'
          description: What to do with missing cells. The default is `error`; `/predict` follows its model.
        model:
          $ref: '#/components/schemas/Model'
          description: The `model` of an earlier reply.
        offset:
          description: A known term of each row's linear predictor, or the column that holds them.
          oneOf:
          - items:
              type:
              - number
            type: array
          - type: string
        scale:
          $ref: '#/components/schemas/Scale'
          description: The scale of the predictions. The default is `response`.
        table:
          description: 'A table: a list of records, an object of columns, or pandas'' `split` form.'
          oneOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - additionalProperties: true
            type: object
        timeout_ms:
          description: A deadline in milliseconds. It can only shorten the server's.
          minimum: 1
          type: integer
        unseen_levels:
          $ref: '#/components/schemas/UnseenLevels'
          description: What to do with a level that the model was not fitted to. The default is `error`.
        x:
          description: 'The features: an array of rows, or a sparse matrix. `X` is the same.'
          oneOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - $ref: '#/components/schemas/SparseMatrix'
      type: object
    Problem:
      description: An error, as RFC 9457 lays it out.
      properties:
        code:
          $ref: '#/components/schemas/Code'
          description: The kind of error. These names never change.
        column:
          $ref: '#/components/schemas/ColumnId'
          description: 'The column at fault: its name, or its place counted from 0.'
        columns:
          description: The table's columns, when the error is that `target` is absent.
          items:
            type: string
          type: array
        detail:
          description: The cause, the place and what to change.
          type: string
        field:
          description: The request field at fault.
          type: string
        row:
          description: The data row at fault, counted from 0.
          minimum: 0
          type: integer
        status:
          description: The HTTP status.
          format: int32
          minimum: 0
          type: integer
        title:
          description: The name of the HTTP status.
          type: string
        type:
          description: 'Always `about:blank`: `code` tells errors apart.'
          type: string
      required:
      - type
      - title
      - status
      - code
      - detail
      type: object
    Scale:
      description: The scale of a prediction.
      enum:
      - response
      - link
      type: string
    Select:
      description: Which lambda is chosen.
      enum:
      - min
      - 1se
      type: string
    Settings:
      description: What was solved, with the defaults filled in.
      properties:
        convention:
          $ref: '#/components/schemas/Convention'
        family:
          $ref: '#/components/schemas/FamilyName'
        formula:
          description: 'The objective: D is the deviance, S the total weight and s_y the spread of the response.'
          type: string
        intercept:
          description: Whether an intercept was fitted.
          type: boolean
        l1_ratio:
          description: The L1 share.
          format: double
          type: number
        learning_rate:
          description: The step size, if one was given.
          format: double
          type: number
        max_iterations:
          description: The cap on iterations, if one was given.
          minimum: 0
          type: integer
        missing:
          $ref: '#/components/schemas/Missing'
        rows:
          description: The number of rows that were used.
          minimum: 0
          type: integer
        rows_dropped:
          description: The number of rows that were dropped for missing cells.
          minimum: 0
          type: integer
        solver:
          $ref: '#/components/schemas/Solver'
        standardize:
          description: Whether weights were penalised in units of their columns' standard deviations.
          type: boolean
        tolerance:
          description: The largest `kkt_violation` that counts as converged.
          format: double
          type: number
        tweedie_power:
          description: The variance power of `tweedie`.
          format: double
          type: number
      required:
      - convention
      - formula
      - family
      - l1_ratio
      - intercept
      - standardize
      - solver
      - tolerance
      - missing
      - rows
      - rows_dropped
      type: object
    Solver:
      description: A method of solving.
      enum:
      - auto
      - active_set
      - clarabel
      - ridge
      - subgradient
      type: string
    SparseMatrix:
      additionalProperties: false
      description: A sparse matrix as SciPy holds it. `csr` and `csc` need `indices` and `indptr`; `coo` needs `row` and `col`. Repeated cells add up.
      properties:
        col:
          items:
            minimum: 0
            type: integer
          type: array
        data:
          items:
            type: number
          type: array
        format:
          enum:
          - csr
          - csc
          - coo
          type: string
        indices:
          items:
            minimum: 0
            type: integer
          type: array
        indptr:
          items:
            minimum: 0
            type: integer
          type: array
        row:
          items:
            minimum: 0
            type: integer
          type: array
        shape:
          items:
            minimum: 0
            type: integer
          maxItems: 2
          minItems: 2
          type: array
      required:
      - format
      - shape
      - data
      type: object
    Task:
      description: The job that `/batch` runs on each group.
      enum:
      - fit
      - cv
      type: string
    TaskReply:
      description: The reply of the batch's `task`.
      oneOf:
      - $ref: '#/components/schemas/CvReply'
      - $ref: '#/components/schemas/FitReply'
    Term:
      additionalProperties: false
      description: One feature and its weight.
      properties:
        column:
          description: The column that it is read from.
          type: string
        fill:
          description: The number that stands in for a missing cell.
          format: double
          type: number
        index:
          description: The feature's place among all features, counted from 0.
          minimum: 0
          type: integer
        level:
          description: If present, the feature is 1 where the column holds this level and 0 elsewhere.
          type: string
        weight:
          description: The weight, in the column's own units.
          format: double
          type: number
      required:
      - index
      - column
      - weight
      type: object
    Timing:
      description: Where the time went.
      properties:
        decode_ms:
          description: Milliseconds from the body's bytes to checked data.
          format: double
          type: number
        solve_ms:
          description: Milliseconds from there until the reply began to be written.
          format: double
          type: number
      required:
      - decode_ms
      - solve_ms
      type: object
    UnseenLevels:
      description: What to do with a level that the training rows did not hold.
      enum:
      - error
      - ignore
      type: string
    Upload:
      properties:
        data:
          description: The table's file.
          format: binary
          type: string
        options:
          description: The options, as a JSON object.
          type: string
      required:
      - data
      type: object
  securitySchemes:
    bearer:
      description: Needed only when the server was started with `--api-key`.
      scheme: bearer
      type: http
