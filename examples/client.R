# Tunes a model on a data frame, and predicts rows that it has not seen.
# Needs httr2 and jsonlite. Run: Rscript examples/client.R tests/data/wine.csv

library(httr2)

enetd <- function(route, ...) {
  key <- Sys.getenv("ENETD_API_KEY")
  call <- request(Sys.getenv("ENETD_URL", "http://localhost:8080")) |>
    req_url_path_append(route) |>
    req_body_json(list(...), dataframe = "columns", na = "null", digits = 17) |>
    req_error(body = \(reply) resp_body_json(reply)$detail)
  if (nzchar(key)) call <- req_auth_bearer_token(call, key)
  # Not simplified, so that a model goes back exactly as it came.
  resp_body_json(req_perform(call))
}

wine <- read.csv(commandArgs(trailingOnly = TRUE)[1])
held_out <- seq(1, nrow(wine), by = 5)
test <- wine[held_out, ]
train <- wine[-held_out, ]

fit <- enetd("cv", table = train, target = "alcohol", exclude = "cultivar", l1_ratios = c(0.5, 1))$fit
weights <- setNames(unlist(fit$weights), unlist(fit$feature_names))
print(weights[weights != 0])

predictions <- unlist(enetd("predict", table = test, model = fit$model)$predictions)
error <- sqrt(mean((test$alcohol - predictions)^2))
cat(sprintf("lambda %.6f, held-out RMSE %.6f\n", fit$lambda, error))
