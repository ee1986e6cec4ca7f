"""The likelihood of any model of `rma.mv`, written with k × k matrices in plain R, for `rma_mv.py`."""

# The components stand in one vector, with `kind` naming each. `least(held)` minimizes −2 log-likelihood over
# those that are NA, by Newton steps from several starts. It moves standard deviations where a term has
# several. Of an unstructured matrix it moves the Cholesky factor or, if a part is held, that factor's angles.
DENSE = """
fit <- $1; y <- c(fit$yi); reml <- fit$method == "REML"; V <- as.matrix(fit$V)
X <- qr.Q(qr(fit$X)); y <- c(y - X %*% crossprod(X, y)); size <- mean(y^2) + min(fit$vi)
D <- if (fit$withS) lapply(seq_along(fit$mf.s), function(j) {
  g <- as.character(fit$mf.s[[j]])
  if (isTRUE(fit$Rfix[j][[1]])) unname(fit$R[[j]][g, g]) else 1 * outer(g, g, "==")})
kinds <- c("sigma2", "tau2", "rho", "gamma2", "phi")[c(fit$withS, rep(c(fit$withG, fit$withH), each = 2))]
kind <- rep(kinds, lengths(fit[kinds])); is_r <- kind %in% c("rho", "phi")
held <- unname(ifelse(unlist(fit$vc.fix[kinds]), unlist(fit[kinds]), NA))
term <- function(i, G, Z1, Z2, v, r) list(struct = fit$struct[i], names = rownames(G), Z = as.matrix(Z1),
  same = tcrossprod(as.matrix(Z2)), v = which(kind == v), r = which(kind == r))
terms <- c(if (fit$withG) list(term(1, fit$G, fit$Z.G1, fit$Z.G2, "tau2", "rho")),
  if (fit$withH) list(term(2, fit$H, fit$Z.H1, fit$Z.H2, "gamma2", "phi")))
lowest <- ifelse(is_r, -1, 0); is_sd <- logical(length(kind))
for (t in terms) {is_sd[t$v] <- length(t$v) > 1; if (t$struct == "CAR") lowest[t$r] <- 1e-12}
loose <- function(t) t$struct %in% c("UN", "GEN")
turned <- function(r, free, J) {
  R <- L <- 0 * diag(J); R[lower.tri(R)] <- r; R <- R + t(R)
  fixed <- L; fixed[lower.tri(L)] <- !free; fixed <- fixed + t(fixed); o <- order(-rowSums(fixed))
  for (i in 1:J) {
    a <- o[i]; left <- 1
    for (j in seq_len(i - 1)) {
      b <- o[j]
      L[a, j] <- if (fixed[a, b]) (R[a, b] - sum(L[a, ] * L[b, ])) / L[b, j] else left * sin(R[a, b])
      left <- if (fixed[a, b]) (left^2 - L[a, j]^2)^0.5 else left * cos(R[a, b])
    }
    L[a, i] <- left
  }
  L %*% t(L)
}
inner <- function(t, x, free) {
  J <- ncol(t$Z); I <- diag(J); r <- x[t$r]; L <- 0 * I
  if (loose(t) && all(free[c(t$v, t$r)])) {L[lower.tri(L, TRUE)] <- x[c(t$v, t$r)]; return(L %*% base::t(L))}
  when <- if (t$struct == "CAR") as.numeric(t$names) else 1:J
  C <- if (loose(t) && any(free[t$r])) turned(r, free[t$r], J)
    else if (loose(t)) {L[lower.tri(L)] <- r; I + L + base::t(L)}
    else if (grepl("AR", t$struct)) r^abs(outer(when, when, "-")) else I + r * (1 - I)
  C * (if (length(t$v) > 1) outer(x[t$v], x[t$v]) else x[t$v])
}
least <- function(held) {
  free <- is.na(held); low <- lowest; high <- ifelse(is_r, 1, Inf)
  factored <- vapply(terms, function(t) loose(t) && all(free[c(t$v, t$r)]), NA)
  for (t in Filter(loose, terms)) {low[t$r] <- -Inf; high[t$r] <- Inf}
  for (t in terms[factored]) low[t$v] <- -Inf
  base <- ifelse(is_sd, sqrt(abs(held)), held); whole <- function(x) replace(base, free, x)
  inners <- function(x) Map(inner, terms, list(whole(x)), list(free))
  marginal <- function(x) Reduce("+", c(Map("*", whole(x)[kind == "sigma2"], D),
    Map(function(t, G) t$Z %*% G %*% base::t(t$Z) * t$same, terms, inners(x))), V)
  seen <- NULL; kept <- NULL
  solved <- function(x) {
    if (identical(x, seen)) return(kept)
    seen <<- x + 0; kept <<- tryCatch({
      for (G in inners(x)[vapply(terms, loose, NA)]) stopifnot(eigen(G, TRUE)$values >= -1e-9 * max(G))
      root <- chol(marginal(x)); W <- chol2inv(root); WX <- W %*% X; B <- chol(crossprod(X, WX))
      P <- W - WX %*% chol2inv(B) %*% t(WX); Py <- c(P %*% y)
      stopifnot(min(diag(root)^2 / colSums(root^2)) > 1e-13)
      value <- 2 * sum(log(diag(root)), reml * log(diag(B))) + sum(y * Py)
      list(value = value, A = if (reml) P else W, Py = Py)
    }, error = function(e) NULL)
  }
  at <- function(x) if (is.null(solved(x))) 1e100 else kept$value
  slope <- function(x) if (is.null(solved(x))) 0 * x else sapply(seq_along(x), function(j) {
    change <- if (kind[free][j] == "sigma2") D[[which(free)[j]]]
      else Im(marginal(x + 1e-30i * (seq_along(x) == j))) * 1e30
    sum(kept$A * change) - sum(colSums(change * kept$Py) * kept$Py)
  })
  if (!any(free)) return(list(values = held, value = at(numeric())))
  unit <- ifelse(is_r, 1, ifelse(is_sd, sqrt(size), size))
  for (t in terms[factored]) unit[t$r] <- sqrt(size)
  unit <- unit[free]; low <- low[free]; high <- high[free]
  bend <- function(x) {
    at_x <- slope(x); h <- 1e-6 * (unit / 100 + abs(x)) * ifelse(x > high - 1e-5, -1, 1)
    H <- sapply(seq_along(x), function(j) (slope(replace(x, j, x[j] + h[j])) - at_x) / h[j])
    as.matrix(H + t(H)) / 2
  }
  starts <- if (length(terms) || length(y) > 100) outer(c(0.2, 0.6), unit)
    else as.matrix(expand.grid(lapply(unit, "*", c(0, 0.1, 2))))
  if (any(is_r)) starts <- rbind(starts, unit * ifelse(is_r[free], -0.2, 0.7),
    unit * ifelse(is_r[free], -0.9, 0.1))
  if (all(apply(starts, 1, at) == 1e100)) starts <- sweep(starts, 2, ifelse(is_r[free], 1, 1e-3), "*")
  descend <- function(start, low) nlminb(unname(start), at, slope, bend, scale = 1 / unit,
    lower = low, upper = high, control = list(rel.tol = 1e-12, x.tol = 1e-10, sing.tol = 0))
  # A standard deviation of 0 can have no slope, and be no peak. So a first search keeps away from it.
  inside <- ifelse(is_sd[free] & low == 0, 0.03 * unit, low)
  ends <- apply(starts, 1, function(x) descend(if (any(inside > low)) descend(x, inside)$par else x, low))
  # The last steps go by the slopes alone, since rounding hides the peak in the values.
  pull <- function(x) {g <- slope(x); g * unit * ((x > low | g < 0) & (x < high | g > 0))}
  settled <- function(end) {
    for (step in 1:20) {
      x <- end$par; g <- pull(x); moving <- g != 0; if (sum(g^2) < 1e-22) break
      H <- eigen((bend(x) * unit %o% unit)[moving, moving], TRUE); bent <- H$values > 1e-12 * max(H$values)
      along <- ifelse(bent, c(g[moving] %*% H$vectors) / H$values, 0)
      x <- pmin(pmax(replace(x, moving, x[moving] - unit[moving] * H$vectors %*% along), low), high)
      if (sum(pull(x)^2) >= sum(g^2) || at(x) > end$objective + 1e-7 * (1 + abs(end$objective))) break
      end <- list(par = x, objective = at(x))
    }
    end
  }
  # An end on the way to a singular matrix is no maximum, however high it is.
  is_peak <- function(end) end$objective < 1e100 &&
    (max(abs(pull(end$par))) < 1e-3 || kappa(marginal(end$par), exact = TRUE) < 1e4)
  ends <- ends[order(sapply(ends, "[[", "objective"))]
  for (end in ends) if (is_peak(best <- settled(end))) break
  if (!is_peak(best)) best <- ends[[1]]
  values <- whole(best$par)
  for (i in seq_along(terms)) {
    t <- terms[[i]]; G <- inners(best$par)[[i]]; varies <- diag(G) > 1e-13 * size
    values[t$v] <- (diag(G) * varies)[seq_along(t$v)]
    if (loose(t)) values[t$r] <- ifelse(outer(varies, varies), G / sqrt(diag(G) %o% diag(G)), 0)[lower.tri(G)]
    else if (sum(varies) < 2) values[t$r] <- 0
    lags <- (row(G) - col(G))[crossprod(t$Z, t$same %*% t$Z) > 0]
    if (loose(t)) values[t$r][(crossprod(t$Z, t$same %*% t$Z) == 0)[lower.tri(G)] & t$struct == "UN"] <- 0
    else if (all(lags == 0)) values[t$r] <- 0
    if (t$struct %in% c("AR", "HAR") && all(lags %% 2 == 0)) values[t$r] <- abs(values[t$r])
  }
  R <- diag(length(y)) - reml * tcrossprod(X); shared <- which(free & kind == "sigma2")
  same <- sapply(D[shared], function(a) Position(function(b) max(abs(R %*% (a - b) %*% R)) < 1e-10, D))
  if (length(shared)) values[shared] <- ave(values[shared], same)
  list(values = ifelse(free, values, held), value = best$objective)
}
best <- least(held)
"""
# R starts from logarithms and Fisher's z, so a start on a boundary is moved just inside.
STARTS = """
values <- ifelse(is_r, best$values * (1 - 1e-11), pmax(best$values, 1e-30))
for (t in terms) if (t$struct == "CAR") values[t$r] <- max(values[t$r], 1e-30)
c(setNames(split(values, factor(kind, kinds)), paste0(kinds, ".init")), list(cholesky = c(FALSE, FALSE)))
"""
LIMITS = """
cut <- best$value + qchisq(1 - (if (is.null($2)) fit$level else 1 - $2 / 100), 1)
number <- ave(seq_along(kind), kind, FUN = seq_along); several <- kind %in% kind[number > 1]
label <- paste0(sub("2", "^2", kind), ifelse(several, paste0(".", number), ""))
wanted <- which(is.na(held) & (is.null($4) | paste(kind, number) %in% $4))
lapply(setNames(wanted, label[wanted]), function(j) {
  excess <- function(s) min(1e3, least(replace(held, j, s))$value - cut)
  peak <- best$values[j]; far <- c($3, if (is_r[j]) 1 else max(10, 100 * peak))[1]
  for (t in terms) if (t$struct %in% c("AR", "HAR") && j %in% t$r) lowest[j] <- min(0, peak)
  limit <- function(end) if (excess(end) <= 0) end else uniroot(excess, sort(c(peak, end)), tol = 1e-13)$root
  c(peak, limit(lowest[j]), limit(far))
})
"""
# The inverse of the information about the components that lie inside their range and bear on the likelihood.
COVARIANCE = """
values <- best$values; inside <- is.na(held) & ifelse(is_r, values > lowest & values < 1, values > 0)
room <- ifelse(is_r, pmin(1 - values, values - lowest), values); change <- diag(length(kind))
number <- ave(seq_along(kind), kind, FUN = seq_along); place <- seq_along(kind)
label <- paste0(sub("2", "^2", kind), ifelse(kind %in% kind[number > 1], paste0(".", number), ""))
as_covariances <- identical($2, "varcov") && all(is.na(held), vapply(terms, loose, NA))
for (t in terms) {
  sd <- sqrt(values[t$v]); if (sum(sd > 0) < min(2, length(sd))) inside[t$r] <- FALSE
  if (!loose(t)) next
  C <- inner(t, replace(values, t$v, 1), logical(length(kind))); pairs <- which(lower.tri(C), TRUE)
  nearest <- min(1, if (any(sd > 0)) eigen(C[sd > 0, sd > 0])$values); room[t$r] <- nearest
  inside[t$r] <- inside[t$r] & sd[pairs[, 1]] * sd[pairs[, 2]] > 0 & nearest > 1e-9
  suffix <- if (nrow(pairs) > 1) paste0(".", pairs[, 1], ".", pairs[, 2])
  label[t$r] <- paste0(if (as_covariances) "cov" else kind[t$r], suffix)
  if (!as_covariances) next
  for (i in seq_along(t$r)) {
    own <- pairs[i, ]
    change[t$r[i], c(t$r[i], t$v[own])] <- prod(sd[own]) * c(1, values[t$r[i]] / 2 / sd[own]^2)
  }
  spot <- diag(t$v); spot[pairs] <- t$r; place[c(t$v, t$r)] <- spot[lower.tri(spot, TRUE)]
}
found <- matrix(NA_real_, length(kind), length(kind), dimnames = list(label, label)); h <- room[inside] / 50
if (any(inside)) {
  half <- function(z) least(replace(values, inside, values[inside] + h * z))$value / 2
  bend <- numDeriv::hessian(half, 0 * h, method.args = list(d = 0, eps = 1, zero.tol = 1, r = 3))
  change <- change[inside, inside, drop = FALSE] %*% diag(h, length(h))
  found[inside, inside] <- change %*% solve(bend, base::t(change))
}
place <- place[is.na(held)[place]]; list(vvc = found[place, place, drop = FALSE])
"""
