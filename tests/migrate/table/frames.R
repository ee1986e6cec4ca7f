# Base R's data steps
d <- read.csv("trials.csv", colClasses = c(arm = "factor"), strip.white = TRUE)
unnamed <- read.table(normalizePath("trials.csv"), sep = ",", skip = 1, col.names = paste("column", 1:8), quote = "")
header <- strsplit(readLines("trials.csv")[1], ",")[[1]]
stem <- tools::file_path_sans_ext(basename("data/trials.csv"))
d$arm <- as.character(d$arm)
r <- data.frame(id = seq_len(nrow(d)), a = d$e1 %% 3, b = d$e2 %% 3)

# Factors and counts
crossed <- interaction(d$arm, d$notes, drop = TRUE)
sizes <- cut(d$n1, c(0, 300, 600, Inf))
thirds <- cut(d$n1, c(116, 300, 716), labels = FALSE, right = FALSE, include.lowest = TRUE)
merged <- factor(r$a, levels = 0:2, labels = c("no", "yes", "yes"))
levels(merged) <- c("absent", "present", "unused")
by_mean <- reorder(factor(d$arm), d$e1)
looked_up <- unname(c(a = 1, B = 2)[d$arm])
with_missing <- table(d$year > 1994, d$arm, useNA = "always")
cells <- as.data.frame(table(first = r$a, second = r$b))
percents <- data.frame(round(prop.table(table(d$arm)) * 100, 1))
square <- as.data.frame.matrix(table(r$a, r$b))
totals <- addmargins(margin.table(table(r$a, r$b), 1))
events <- xtabs(e1 ~ arm, d)
tallies <- tabulate(r$a + 1, 3)
agreeing <- c(sum(r$a == r$b), sum(d$year > 1994, na.rm = TRUE), mean(d$arm %in% "a"))

# Binding and merging
flipped <- as.data.frame(t(r))
as_text <- t(d[1:3, c("arm", "e1")])
coded <- data.matrix(d[, c("arm", "e1")])
mixed <- as.data.frame(cbind(d$arm, d$e1))
twice <- data.frame(r, r, matrix(0, nrow(r), 2))
with_total <- rbind(r, total = colSums(r))
ties <- merge(d[, c("arm", "e1")], d[, c("arm", "e2")], by = "arm")
either <- merge(d[1:5, c("arm", "notes", "e1")], d[4:8, c("arm", "notes", "e1")], by = 1:2, all = TRUE)
chained <- Reduce(function(x, y) merge(x, y, by = "id"), list(r[, 1:2], r[, c(1, 3)], r))
long <- stack(r[, -1])
wide <- reshape(cbind(long, id = r$id), idvar = "id", timevar = "ind", direction = "wide")
means <- aggregate(d$e1 ~ d$arm, FUN = mean)
sums <- aggregate(d[, c("e1", "e2")], by = d["arm"], FUN = sum)
summed <- rowsum(d$e1, d$arm)
centred <- sweep(as.matrix(r), 2, colMeans(r))
sums_of_pairs <- outer(1:2, 1:3, "+")

# Repetition
per_arm <- by(d, d$arm, function(x) mean(x$e1))
places <- ave(d$e1, d$arm, d$notes, FUN = length)
group_sizes <- lengths(split(d$e1, list(d$arm, d$notes), drop = TRUE))
ranges <- apply(r, 2, function(x) c(low = min(x), high = max(x)))
pair_names <- combn(names(r), 2, paste, collapse = "-")
shifted <- mapply(function(x, y, z) x - y + z, y = r$a, x = r$b, MoreArgs = list(z = 1))
rows <- do.call(rbind.data.frame, lapply(2:3, function(j) list(column = j, mean = mean(r[[j]]))))
copies <- replicate(2, r$a)

# Assignment that changes a type
x <- d
x[x$arm == "a", ]$e1 <- 0.5
x[, 5:6][x[, 5:6] > 300] <- NA
x$n2[-1] <- "many"
x[nrow(x) + 1, ] <- list("Yew", 2020, "a", 1, 2, 3, "few", "")
x[] <- lapply(x, as.character)
labels <- c(1, 2)
labels[3] <- "three"
results <- matrix(NA, 2, 2)
results[1, ] <- c("mean", mean(d$e1))
flagged <- within(r, {
  high <- NA
  high[a > 1] <- "yes"
})

# Vectors and text
partly_named <- c(n = nrow(d), colMeans(r))
where <- match(d$arm, c("a", "c"))
last_ones <- d$e1[!duplicated(d$arm, fromLast = TRUE)]
checks <- c(setequal(r$a, r$b), isTRUE(all.equal(r$a, r$a)), anyDuplicated(d$arm) > 0, xor(TRUE, FALSE))
bands <- findInterval(d$n1, c(200, 400))
cited <- sprintf("%s (%d)", d$Study.name, d$year)
aligned <- format(d$e1 / d$n1 - 0.05, digits = 2)
large <- format(sum(d$n1), big.mark = ",")
endings <- substr(d$Study.name, nchar(d$Study.name) - 1, nchar(d$Study.name))
vowels <- regmatches(d$Study.name, regexpr("[aeiou]", d$Study.name))
distinct_names <- make.names(make.unique(d$arm))
day <- as.character(as.Date("2/1/2020", format = "%d/%m/%Y"))

write.csv(table(d$arm), "counts.csv")
write.table(r, "ratings.txt")
write.csv2(data.frame(share = d$e1 / d$n1), "shares.csv")
