library(metafor)
d <- read.csv("trials.csv")
d$label <- paste(d$Study.name, d$year, sep = ", ")
d$era <- ifelse(d$year < 2000, "old", ifelse(d$year < 2004, "middle", "new"))
d$arm <- factor(d$arm)
d$arm <- relevel(d$arm, ref = "c")
d$n <- d$n1 + d$n2
d$n[d$year > 2003] <- 0.5
d$is_late <- d$year > 1994
share_late <- mean(d$year > 1994, na.rm = TRUE)
no_mean <- mean(d$year)
others <- subset(d, arm != "a" & !(year < 1992), select = c(label, n1))
others_too <- d[which(d$year != 1990), c("e1", "n1")]
by_size <- d[order(d$arm, -d$n1), -1]
names(by_size)[1] <- "published"
colnames(by_size)[colnames(by_size) == "e1"] <- "events"
by_size$notes <- NULL
recycled <- d$e1 * c(1, -1)
rounded <- round(c(9.35, 7.45, 0.15, -2.675, 1e300, NA, d$e1 / 20), 1)
codes <- as.numeric(d$arm)
counts <- table(d$arm)
both <- table(d$arm, d$era)
shares <- prop.table(both, 1)
stacked <- rbind(d[1:2, c("e1", "e2")], d[nrow(d), c("e1", "e2")])
wide <- cbind(stacked, total = rowSums(stacked))
m <- matrix(c(1, 2, 3, 4, 5, 6), nrow = 2, dimnames = list(c("a", "b"), NULL))
product <- m %*% t(m)
spread <- c(low = min(d$e1), high = max(d$e1), sd = sd(d$e1), var = var(d$e1))
quartiles <- unname(quantile(d$e1, c(0.25, 0.75)))
related <- cor(d$e1, d$e2)
kinds <- sort(unique(as.character(d$arm)))
steps <- seq(0, 1, by = 0.25)
repeated <- rep(c("x", "y"), each = 2, times = 2)
whole <- na.omit(d[, c("year", "e1")])
means <- tapply(d$e1, d$arm, mean)
largest <- d$label[which.max(d$n1)]
initials <- toupper(substr(gsub("[[:space:]]+", "", d$Study.name), 1, 2))

dat <- escalc("RR", ai = e1, n1i = n1, ci = e2, n2i = n2, data = d, slab = label)
fit <- rma(yi, vi, data = dat)
percent <- 100 * (exp(fit$b) - 1)
p <- 2 * pnorm(abs(fit$zval), lower.tail = FALSE)
sentence <- sprintf("%s: %.2f (%d studies)", "Ratio", exp(coef(fit)), fit$k)
cat("I2 =", formatC(fit$I2, digits = 1, format = "f"), "\n")
nested <- rma.mv(yi, vi, random = ~ 1 | arm / label, data = dat)
W <- diag(1 / dat$vi)
X <- model.matrix(nested)
P <- W - W %*% X %*% solve(t(X) %*% W %*% X) %*% t(X) %*% W
i2 <- 100 * nested$sigma2 / (sum(nested$sigma2) + (nested$k - nested$p) / sum(diag(P)))

row_of <- function(model, name = "all") {
  # One row of the table.
  data.frame(name = name, estimate = as.numeric(model$b), tau2 = model$tau2)
}
rows <- NULL
for (level in levels(dat$arm)) {
  part <- dat[arm == level, ]
  if (nrow(part) < 3) next
  rows <- rbind(rows, row_of(rma(yi, vi, data = part), level))
}
write.csv(rows, "rows.csv")
without <- numeric(nrow(dat))
for (i in 1:nrow(dat)) without[i] <- rma(yi, vi, data = dat[-i, ], method = "DL")$zval
fits <- lapply(split(dat, dat$arm), function(part) rma(yi, vi, data = part, method = "EE"))
errors <- sapply(fits, function(one) one$se)
table_of_fits <- do.call(rbind, lapply(names(fits), function(name) row_of(fits[[name]], name)))

forest(fit, xlim = c(-9, 4), ilab = dat$n1, ilab.xpos = -5, header = FALSE,
       mlab = bquote(paste("Pooled, ", I^2, " = ", .(round(fit$I2, 1)), "%")))
text(c(-9, -5), fit$k + 2, c("Trial", "Size"), font = 2, cex = 0.8)
text(-9, -2, bquote(paste("Test: ", Q[E], " = ", .(formatC(fit$QE, digits = 2, format = "f")))), pos = 4)
text(par("usr")[2], -2, expression(tau^2), pos = 2)
abline(v = coef(fit), lty = "dashed")
alone <- rma(yi, vi, data = dat[1, ])
forest(alone, slab = (arm))
draw <- function(rows, method) {
  match.arg(method, choices = c("DL", "EE"))
  part <- rma(yi, vi, data = dat[rows, ], method = method)
  pdf(NULL)
  forest(part, ilab = n1, ilab.xpos = -5)
  forest(part, ilab = cbind(e1, n1), ilab.xpos = c(-6, -5), slab = part$data$Study.name)
  dev.off()
}
draw(1:4, "DL")
