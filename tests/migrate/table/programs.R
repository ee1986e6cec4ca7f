library(metafor)
d <- read.csv("trials.csv")
d <- escalc("OR", ai = e1, n1i = n1, ci = e2, n2i = n2, data = d)
d$se <- sqrt(d$vi)
fit <- rma(yi, vi, data = d)
summary(common <- rma(yi, vi, data = d, method = "EE"))
forest.rma(fit, slab = d$Study.name)

# Linear models and classical tests
egger <- lm(I(yi / se) ~ I(1 / se), data = d)
summary(egger)
intercept <- coef(summary(egger))[1, "Estimate"]
p_egger <- summary(egger)$coefficients[1, 4]
pet <- lm(d$yi ~ d$se + d$year, weights = 1 / d$vi)
pet_bounds <- confint(pet, level = 0.9)
by_arm <- summary(lm(yi ~ arm - 1, data = d, weights = 1 / vi))$r.squared
t.test(d$e1, d$e2, paired = TRUE)
welch <- t.test(yi ~ (arm == "a"), data = d)$p.value
one_sided <- t.test(d$yi, mu = -0.2, alternative = "less")$conf.int[2]
signed <- wilcox.test(d$e1, d$e2, paired = TRUE)$p.value
ranked <- wilcox.test(d$n1, d$n2)$p.value
tested <- cor.test(d$year, d$yi, use = "complete.obs")
r_low <- tested$conf.int[1]
rho <- cor.test(d$e1, d$e2, method = "spearman", exact = FALSE)$p.value
chi <- chisq.test(table(d$arm, d$n1 > 400))$p.value
normal <- shapiro.test(d$yi)$statistic
adjusted <- p.adjust(c(p_egger, welch, chi), method = "BH")

# A model whose data come from a result on which R's solver stops early
d$total <- d$vi + fit$tau2
again <- rma(yi, total, data = d, method = "EE")

# Frames
sizes <- aggregate(cbind(n1, year) ~ arm, data = d, FUN = mean)
totals <- aggregate(d$e1, by = list(arm = d$arm, large = d$n1 > 400), FUN = sum)
doses <- data.frame(dose = c(10, 20), group = c("B", "a"))
dosed <- merge(d[!duplicated(d$arm), c("Study.name", "arm")], doses, by.x = "arm", by.y = "group", all.x = TRUE)
shares <- transform(d[, c("e1", "n1")], share = e1 / n1, e1 = e1 + 1)
more <- within(d[, c("e2", "n2")], {
  share <- e2 / n2
  percent <- 100 * share
})
grid <- expand.grid(rho = c(0.2, 0.8), method = c("REML", "DL"))
era <- cut(d$year, c(1980, 1995, 2020), labels = c("old", "new"))
counted <- as.data.frame(table(d$arm))
centred <- d$yi - ave(d$yi, d$arm)
first_b <- d$Study.name[match("B", d$arm)]
with_e <- d$Study.name[grep("e", d$Study.name)]
odds <- mapply(function(events, size) events / (size - events), d$e1, d$n1)
pairs_of <- combn(c("e1", "e2", "n1"), 2)
margins <- addmargins(xtabs(~ arm + notes, d))
complete <- d[complete.cases(d$year, d$yi), c("year", "e1")]
by_year <- d[order(d$arm, -d$year), c("arm", "year")]
attach(doses)
mean_dose <- mean(dose)

# The script's own functions
say <- function(...) cat(sprintf(...), "\n")
say("%d studies, tau2 = %.3f", fit$k, fit$tau2)
pool <- function(data, ...) rma(yi, vi, data = data, ...)
knha <- pool(d, method = "DL", test = "knha")
plain <- pool(d)
spelt <- function(method) switch(method, DL = , HE = "moments", REML = "likelihood", stop("unknown"))
kind <- spelt("HE")
fixed <- function(x, digits = 2) formatC(x, format = "f", digits = digits)
cat(fixed(fit$b), fixed(fit$pval, 3), format.pval(fit$QEp, digits = 2), "\n")
without <- NULL
for (i in 1:2) without[i] <- coef(rma(yi, vi, data = d[-i, ]))
left_out <- as.data.frame(leave1out(fit))
stopifnot(all(d$vi > 0))
rows <- list()
for (method in c("DL", "REML")) {
  one <- tryCatch(rma(yi, vi, data = d, method = method), error = function(e) {
    message("failed: ", conditionMessage(e))
    return(NULL)
  })
  if (is.null(one)) next
  rows[[method]] <- data.frame(method = method, estimate = as.numeric(one$b), p = one$pval)
}
results <- do.call(rbind, Filter(Negate(is.null), rows))
grown <- data.frame(arm = character(), k = numeric())
for (a in sort(unique(d$arm))) grown <- rbind(grown, data.frame(arm = a, k = sum(d$arm == a)))
if (nrow(d) > 100) print(bw.nrd0(d$yi)) else print(IQR(d$yi))

# Saved results
saveRDS(fit, "fit.rds")
capture.output(summary(fit), file = "fit.txt")
writeLines(c("Pooled:", sprintf("%.2f", fit$b[1])), "pooled.txt")
cat("tau2:", fit$tau2, "\n", file = "log.txt")

# Names that the script computes, and variables that its functions share
for (a in c("a", "B")) assign(paste0("mean_", a), mean(d$yi[d$arm == a]))
means <- sapply(c("a", "B"), function(a) get(paste0("mean_", a)))
count <- 0
note <- function(x) count <<- count + x
for (e in d$e1) note(e)
of_arm <- function(a) {
  d <- d[d$arm == a, ]
  sum(d$e1)
}
events_a <- of_arm("a")
caught <- sapply(c("a", "none"), function(a) tryCatch(rma(yi, vi, data = d[d$arm == a, ], method = "EE")$se, error = function(e) NA))
for (name in c("e1", "n1")) print(rma(yi, vi, mods = ~ d[[name]], data = d, method = "DL")$QM)
places <- function(x, k) format(round(x, k), nsmall = k)
cat(places(fit$b, 3), sprintf(paste0("%.", 2, "f"), fit$se), "\n")
summary(aov(yi ~ arm + n1, data = d))
exact <- binom.test(sum(d$yi < 0), nrow(d))$conf.int
shared <- matrix(0.5, 2, 2)
diag(shared) <- d$vi[1:2]

# More of R's own statistics
ranks <- c(cor.test(d$yi, d$n1, method = "kendall")$p.value, cor.test(~ yi + n2, data = d, method = "spearman")$p.value)
kruskal.test(yi ~ arm, d)
symmetry <- mcnemar.test(d$yi < -0.5, d$n1 > 400)$statistic
line <- lm(yi ~ n1, data = d)
anova(line)
adjusted <- p.adjust(2 * pnorm(-abs(d$yi), sd = sqrt(d$vi)))
tails <- c(pbinom(3, nrow(d), 0.4), qbeta(0.025, shape2 = nrow(d), shape1 = 2), pt(2, 9, ncp = mad(d$yi)), choose(nrow(d), 2))
across_frames <- cor(d[c("e1", "n1")], d[c("e2", "n2")])
centre <- function(x, trim, by = c("mean", "median")) {
  by <- match.arg(by)
  if (!missing(trim)) x <- x[x > trim]
  if (by == "mean") mean(x) else median(x)
}
centres <- c(centre(d$n1), centre(d$n1, 200, "median"))
sized <- update(rma(yi, vi, data = d, method = "DL"), ~ n1)
show(sized)

# Equal calls give equal results
twice <- lapply(1:2, function(i) rma(yi, vi, data = d, method = "EE"))

# A column of the model's data, and an error that is kept
forest(sized, order = n1)
for (least in c(0, 1e6)) failed <- try(rma(yi, vi, data = d[d$n1 > least, ], method = "EE"), silent = TRUE)
if (inherits(failed, "try-error")) print("No studies")

# Random draws are R's own
set.seed(3)
resampled <- numeric(5)
for (i in 1:5) {
  drawn <- sample(1:nrow(d), replace = TRUE)
  resampled[i] <- mean(d$yi[drawn])
}
shuffled <- replicate(3, sum(sample(d$yi, 4) * runif(4, 1, 2)))
noisy <- d$yi + rnorm(nrow(d), sd = d$se)

# A block, a function that is called in place, and the summary of a frame
{
  largest <- d |> (\(rows) max(rows$yi))()
  summary(data.frame(year = d$year, events = d$e1))
}

# Generalized models, the methods of models, and further tests
logistic <- glm(cbind(e1, n1 - e1) ~ arm + log(n2), family = binomial(link = "logit"), data = d)
summary(logistic)
odds <- exp(cbind(OR = coef(logistic), confint.default(logistic)))
chances <- predict(logistic, newdata = d[2:3, ], type = "response")
probit <- glm(factor(n1 > 400) ~ e2, data = d, family = binomial("probit"))$deviance
rates <- coef(summary(glm(e1 ~ log(n1), poisson, d)))[2, "Pr(>|z|)"]
fits <- c(AIC(line), BIC(logistic), nobs(line), sqrt(diag(vcov(line))), resid(logistic)[1])
band <- predict(line, data.frame(n1 = c(100, 900)), interval = "confidence")[, "lwr"]
anova(line, lm(yi ~ n1 + arm, data = d))
exact <- fisher.test(table(d$yi < -0.5, d$n1 > 400))
print(exact)
exact_by_arm <- fisher.test(d$arm, d$n1 > 400)$p.value
prop.test(c(sum(d$e1), sum(d$e2)), c(sum(d$n1), sum(d$n2)))
share <- prop.test(sum(d$e1), sum(d$n1), conf.level = 0.9)$conf.int
var.test(d$e1, d$e2)
bartlett.test(yi ~ arm, data = d)
friedman.test(as.matrix(d[c("e1", "e2", "n1")]))
ks.test(d$yi, "pnorm", mean(d$yi), sd(d$yi))
apart <- ks.test(d$e1, d$e2)$p.value
pairwise.t.test(d$yi, d$arm, p.adjust.method = "bonferroni")
fivenum(d$year)
honest <- TukeyHSD(aov(log(e1) ~ arm, data = d))

# One level for a whole column, and a part that may be absent
labelled <- d
labelled$source <- as.factor("trial")
settings <- list(digits = 2)
if (!is.null(settings$title) && is.character(settings$title)) cat("titled\n") else cat("untitled\n")

no_rows <- data.frame(study = as.character(), estimate = as.numeric())

# A vector that grows from one missing value
grown <- NA
for (i in 1:nrow(d)) grown[i] <- d$e1[i] / d$n1[i]
