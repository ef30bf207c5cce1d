"""R code that tests and benchmarks compare with."""

# CIBERSORT's core on e1071, without quantile normalisation. Both tables have genes in rows.
E1071 = """
fractions <- function(signature, mixtures) {
  genes <- sort(intersect(rownames(signature), rownames(mixtures)), method = "radix")
  x <- as.matrix(signature[genes, ]); x <- (x - mean(x)) / sd(as.vector(x))
  t(apply(mixtures[genes, ], 2, function(y) {
    y <- (y - mean(y)) / sd(y)
    tried <- sapply(c(0.25, 0.5, 0.75), function(nu) {
      fit <- e1071::svm(x, y, type = "nu-regression", kernel = "linear", nu = nu, scale = FALSE)
      w <- pmax(drop(t(fit$coefs) %*% fit$SV), 0); w / sum(w)
    })
    tried[, which.min(colMeans((x %*% tried - y)^2))]
  }))
}
"""
