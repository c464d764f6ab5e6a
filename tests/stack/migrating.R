# Each translation from glmnet in docs/migrating.md. Run by test_migrating.py.

suppressMessages(library(glmnet))
library(httr2)
glmnet.control(fdev = 0, devmax = 1, thresh = 1e-20, maxit = 1e7, epsnr = 1e-14, mxitnr = 1000)

enetd <- function(route, body) {
  request(Sys.getenv("ENETD_URL")) |>
    req_url_path_append(route) |>
    req_body_json(body, digits = 17) |>
    req_error(body = \(reply) resp_body_json(reply)$detail) |>
    req_perform() |>
    resp_body_json()
}

same <- function(name, ours, theirs) {
  ours <- unlist(ours)
  theirs <- as.numeric(unlist(theirs))
  error <- max(abs(ours - theirs))
  if (length(ours) != length(theirs) || error > 1e-6) stop(name, " is off by ", error)
}

set.seed(1)
n <- 200
x <- sweep(matrix(rnorm(n * 5), n), 2, c(1, 2, 0.5, 1, 3), "*") + 0.5
signal <- drop(x %*% c(0.6, -0.3, 0.5, 0, 0.05))
y <- 3 * signal + rnorm(n)
classes <- ifelse(signal + rlogis(n) > 0, "yes", "no")
counts <- rpois(n, exp(signal))
amounts <- rgamma(n, 2, 2 / exp(signal))
w <- runif(n, 0.5, 3)
shift <- rnorm(n, sd = 0.2)
factors <- c(0, 1, 2, 1, 5)
request_for <- function(y, ...) modifyList(list(x = x, y = y, convention = "glmnet"), list(...))

same_path <- function(name, y, theirs = list(), ours = theirs) {
  fit <- do.call(glmnet, c(list(x, y), theirs))
  points <- enetd("path", do.call(request_for, c(list(y), ours)))$points
  same(paste(name, "grid"), lapply(points, \(point) point$lambda), fit$lambda)
  same(name, lapply(points, \(point) c(point$intercept, point$weights)), as.matrix(coef(fit)))
}

given <- c(0.5, 0.1, 0.01)
same_path("defaults", y)
same_path("alpha", y, list(alpha = 0.3))
same_path("ridge", y, list(alpha = 0, lambda = given), list(alpha = 0, lambdas = given))
same_path("grid", y, list(nlambda = 7, lambda.min.ratio = 0.1), list(n_lambdas = 7, lambda_min_ratio = 0.1))
same_path("raw", y, list(alpha = 0.3, standardize = FALSE, intercept = FALSE))
same_path("rows", y, list(weights = w, offset = shift), list(sample_weights = w, offset = shift))
same_path("factors", y, list(penalty.factor = factors), list(penalty_factors = factors))
same_path(
  "limits", y,
  list(lower.limits = 0, upper.limits = 1, lambda = given), list(lower = 0, upper = 1, lambdas = given)
)
same_path(
  "exclude", y,
  list(exclude = 1, lambda = given), list(lower = c(0, NA, NA, NA, NA), upper = c(0, NA, NA, NA, NA), lambdas = given)
)
same_path("binomial", classes, list(family = "binomial", alpha = 0.5))
same_path("poisson", counts, list(family = "poisson", offset = shift), list(family = "poisson", exposure = exp(shift)))
same_path(
  "gamma", amounts,
  list(family = Gamma(link = "log"), alpha = 0.5, lambda = given), list(family = "gamma", alpha = 0.5, lambdas = given)
)

same_search <- function(y, family, measure, metric, factor = 1) {
  foldid <- rep_len(1:7, n)
  lambdas <- 0.3 * 0.7^(0:19)
  theirs <- cv.glmnet(x, y, family = family, type.measure = measure, foldid = foldid, lambda = lambdas)
  ours <- enetd("cv", request_for(y, family = family, metric = metric, fold_ids = foldid, lambdas = lambdas, select = "1se"))
  curve <- ours$curves[[1]]
  same(measure, factor * unlist(curve[c("mean", "standard_error")]), theirs[c("cvm", "cvsd")])
  same(measure, curve$nonzero, theirs$nzero)
  same(measure, ours[c("lambda_min", "lambda_1se")], theirs[c("lambda.min", "lambda.1se")])
  same(measure, ours$fit[c("intercept", "weights")], as.matrix(coef(theirs)))
  predictions <- function(...) enetd("predict", list(model = ours$fit$model, x = x, ...))$predictions
  same("link", predictions(scale = "link"), predict(theirs, x))
  same("response", predictions(), predict(theirs, x, type = "response"))
  chosen <- theirs$glmnet.fit$dev.ratio[theirs$lambda == theirs$lambda.1se]
  same("dev.ratio", ours$fit$diagnostics$deviance_explained, chosen)
}

same_search(y, "gaussian", "mse", "deviance")
same_search(y, "gaussian", "mae", "mae")
same_search(counts, "poisson", "deviance", "deviance")
same_search(classes, "binomial", "deviance", "deviance")
same_search(classes, "binomial", "auc", "auc")
same_search(classes, "binomial", "class", "misclassification")
same_search(classes, "binomial", "mae", "mae", factor = 2)
