# Runs glmnet on the problem that race.py wrote to a folder: once for each line of input, printing
# the seconds taken. At the end of the input it writes the last answer to the same folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]
l1_ratio <- as.numeric(arguments[3])
updates <- arguments[4]

numbers <- function(name) if (file.exists(name)) readBin(name, "double", file.size(name) / 8)
y <- numbers("y")
offset <- numbers("offset")
lambdas <- numbers("lambdas")
fold_ids <- numbers("fold_ids")
x <- if (file.exists("indptr")) {
  indptr <- numbers("indptr")
  sparseMatrix(
    i = numbers("indices"), p = indptr, x = numbers("x"),
    dims = c(length(y), length(indptr) - 1), index1 = FALSE
  )
} else {
  matrix(numbers("x"), nrow = length(y))
}

glmnet.control(fdev = 0, devmax = 1)
run <- function(routine, ...) {
  routine(
    x, y, family = family, alpha = l1_ratio, lambda = lambdas, offset = offset,
    standardize = FALSE, type.gaussian = updates, ...
  )
}
if (!is.null(fold_ids)) doParallel::registerDoParallel(cores = 2)

input <- file("stdin", "r")
invisible(gc())
cat("ready\n")
while (length(readLines(input, 1))) {
  start <- Sys.time()
  fit <- if (is.null(fold_ids)) run(glmnet) else run(cv.glmnet, foldid = fold_ids + 1, parallel = TRUE)
  cat(as.numeric(Sys.time() - start, units = "secs"), "\n")
}

points <- seq_along(fit$lambda)
if (!is.null(fold_ids)) {
  points <- fit$index[1]
  fit <- fit$glmnet.fit
}
weights <- fit$beta[, points, drop = FALSE]
answer <- list(
  lambdas = fit$lambda[points], intercepts = fit$a0[points],
  data = weights@x, indices = weights@i, indptr = weights@p
)
for (name in names(answer)) writeBin(as.double(answer[[name]]), paste0("answer_", name))
