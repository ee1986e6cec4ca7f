library(dplyr)
library(tidyr)
d <- readr::read_csv("trials.csv", show_col_types = FALSE) |> rename(study = `Study name`)
kept <- d %>%
  filter(arm != "B" | year >= 1992, !is.na(e1)) %>%
  mutate(n = n1 + n2, log_n = log(n), size = case_when(n < 500 ~ "small", year > 2002 ~ "late", TRUE ~ "large")) %>%
  select(study, arm, starts_with("e"), n:size) %>%
  arrange(desc(n))
scaled <- d %>% mutate(across(c(e1, e2), ~ .x / 10, .names = "{.col}_tens"), notes = coalesce(notes, "none"))
recoded <- d %>% transmute(arm = recode(arm, a = "first"), late = if_else(between(year, 2000, 2005), 1, 0))
centred <- d %>% group_by(arm) %>% mutate(e = e1 - mean(e1), place = row_number(), id = cur_group_id()) %>% ungroup()
largest <- d %>% group_by(arm) %>% slice_max(n1) %>% ungroup()
plain <- d %>% group_by(arm) %>% summarise(k = n(), year = mean(year, na.rm = TRUE))
strict <- d %>% group_by(arm) %>% summarise(year = mean(year), sd = sd(e1), se = sd / sqrt(n()))
unskipped <- d %>% group_by(arm) %>% summarise(year = mean(year), events = sum(e1))
overall <- d %>% summarise(across(c(e1, e2), list(mean = mean, sum = sum)))
counted <- d %>% count(arm, notes)
arms <- d %>% distinct(arm) %>% pull(arm)
long <- d %>% select(study, e1, e2) %>% pivot_longer(-study, names_to = "group", values_to = "events")
back <- long %>% arrange(events) %>% pivot_wider(names_from = group, values_from = events)
doses <- tribble(~kind, ~dose, "c", 3, "a", 1, "z", 9)
joined <- left_join(d, doses, by = c("arm" = "kind"))
everything <- full_join(select(d, study, arm), doses, by = c("arm" = "kind"))
unmatched <- anti_join(d, doses, by = c("arm" = "kind")) %>% drop_na(year)
stacked <- bind_rows(first = head(d, 2), last = tail(d, 1), .id = "end")
named <- d %>% mutate(tag = stringr::str_replace(study, "[aeiou]", "_")) %>% filter(stringr::str_detect(notes, "x|y"))

effects <- metafor::escalc("OR", ai = e1, n1i = n1, ci = e2, n2i = n2, data = d)
common <- meta::metagen(yi, sqrt(vi), data = effects, random = FALSE, method.tau = "DL", method.tau.ci = "")
without_a <- update(common, subset = (arm != "a"))
pooled <- effects %>% group_by(arm) %>% summarise(estimate = coef(metafor::rma(yi, vi, method = "DL")))
knitr::kable(pooled, digits = 2)

spread <- d %>% group_by(arm) %>% filter(n() > 1) %>% summarise(total = sum(e1), entropy = {
  shares <- e1 / total
  -sum(shares * log(shares))
}) %>% arrange(-abs(entropy))
quartiles <- d %>% group_by(arm) %>% reframe(q = quantile(e1, c(0.25, 0.75), names = FALSE))
first_seen <- d %>% summarise(e = mean(e1), .by = arm)
weighted <- d %>% count(large = n1 > 400, wt = e1) %>% mutate(share = n / sum(n))
events <- d %>% mutate(all = rowSums(across(c(e1, e2)))) %>% select_if(is.numeric)
parted <- d %>% unite("both", arm, e1) %>% separate(both, c("kind", "count"), sep = "_", convert = TRUE)
lengthened <- d %>% mutate(notes = "x; y") %>% separate_rows(notes, sep = "; ")
per_arm <- d %>% group_by(arm) %>% nest() %>% mutate(row = purrr::map(data, ~ tibble(top = max(.x$e1)))) %>%
  select(arm, row) %>% unnest(row)

# broom's tables
by_size <- metafor::rma(e1 / n1, 1 / n1, mods = ~ n2, data = d)
of_model <- broom::tidy(by_size, conf.int = TRUE)
print(broom::glance(by_size))
print(metafor::dfround(data.frame(arm = d$arm, share = d$e1 / d$n1), 2))
of_line <- broom::tidy(lm(e1 ~ n1, data = d))

# A tibble keeps one column as a frame, and a column may be named `d`.
one_column <- d[, "e1"]
one_cell <- d[2, "e1"]
pair <- cbind(d[, 4], d[, 6])
differences <- d %>% mutate(d = e1 - e2, near = near(d, 3), .keep = "unused") %>% select(-1)
typed <- readr::read_csv("trials.csv", col_names = letters[1:8], skip = 1, col_types = "c_fdddd_")
name <- "e1"
computed <- d %>% mutate("{name}_share" := .data[[name]] / n1, rows = nrow(.)) %>% rename_with(toupper, starts_with("n"))
mean_by <- function(data, group, column) data %>% group_by({{ group }}) %>% summarise(mean = mean(.data[[column]]))
by_arm <- mean_by(d, arm, "e1")
by_notes <- mean_by(d, notes, "e2")
older <- d %>% filter_at(vars(e1, year), all_vars(!is.na(.))) %>% summarise_at(vars(e1, e2), list(low = min, high = max))
ranked <- d %>% mutate(rank = dense_rank(desc(e1)), half = ntile(e1, 2), before = lag(e1, default = 0)) %>% top_n(3, n1)
ends <- d %>% group_by(late = year > 2000) %>% fill(notes, .direction = "downup") %>% slice_tail(n = 1) %>% add_tally()
factors <- d %>% transmute(arm = forcats::fct_collapse(arm, early = c("a", "B")), common = forcats::fct_infreq(arm))
texts <- d %>% transmute(
  both = stringr::str_c(study, notes, sep = "_"), padded = stringr::str_pad(e1, 3, pad = "0"),
  start = stringr::str_split_fixed(study, "e", 2)[, 1], vowels = stringr::str_count(study, stringr::regex("[aeiou]", ignore_case = TRUE))
)

by_group <- d %>% pivot_longer(e1:n2, names_to = c(".value", "group"), names_pattern = "(.)(.)")
by_study <- by_group %>% pivot_wider(names_from = group, values_from = c(e, n), names_sep = ".")
averaged <- by_group %>% pivot_wider(id_cols = arm, names_from = group, values_from = e, values_fn = mean)
filled <- d %>% count(arm, large = n1 > 400) %>% complete(arm, large, fill = list(n = 0))
sorted <- filled %>% spread(large, n)
cases <- filled %>% uncount(n)
grid <- expand_grid(rho = c(0.8, 0.2), arm = arms) %>% right_join(doses, by = c("arm" = "kind")) %>% tibble::rowid_to_column()
parts <- d %>% tidyr::extract(study, c("initial", "rest"), "(.)(.*)") %>% add_row(e1 = 0, .before = 1)
lookup <- counted %>% count(arm) %>% tibble::deframe() %>% tibble::enframe()

library(purrr)
sizes <- map(c("a", "c"), ~ filter(d, arm == .) %>% select(n1, n2) %>% as.matrix() %>% t(.))
totals <- c("e1", "e2") %>% set_names() %>% map_dfr(~ list(total = sum(d[[.x]])), .id = "column")
risks <- pmap_dbl(list(d$e1, d$n1), function(events, size) events / size)
tagged <- imap_chr(keep(d, is.numeric), ~ paste(.y, max(.x)))
rejoined <- list(select(d, study, e1), NULL, select(d, study, e2)) %>% compact() %>% reduce(left_join, by = "study")
standard_error <- function(a) metafor::rma(yi, vi, data = filter(effects, arm == a), method = "EE")$se
errors <- map_dbl(c("a", "none"), possibly(standard_error, otherwise = NA))
models <- as_tibble(effects) %>% nest(data = -arm) %>%
  mutate(fit = map(data, ~ metafor::rma(yi, vi, data = .x, method = "EE")), se = map_dbl(fit, "se")) %>% pull(se)
imported <- rio::import("trials.csv")

# Steps of a pipe that pass their value on
set.seed(4)
one_each <- d %>% group_by(arm) %>% slice_sample(n = 1) %>% ungroup() %>% select(arm, e1) %>% print()
d %>% count(arm) %>% readr::write_csv("arms.csv") %>% nrow()

# psych's analysis of items, and its descriptions
counts <- data.frame(e1 = d$e1, e2 = d$e2, n2 = d$n2 / 10)[d$n1 > 150, ]
consistency <- psych::alpha(psych::reverse.code(c(1, -1, 1), counts), warnings = FALSE)
consistency
summary(consistency)
without_each <- round(consistency$alpha.drop[, "raw_alpha"], 2)
with_rest <- consistency$item.stats$r.drop
scale_scores <- consistency$scores
described <- psych::describe(d[c("year", "arm", "e1")])
print(described[, c("n", "mean", "sd")], digits = 3)
psych::describeBy(d$e1, d$n1 > 400)
by_size <- psych::describeBy(counts, group = counts$n2 > 40, mat = TRUE)
kappas <- broom::tidy(psych::cohen.kappa(cbind(d$e1 > 10, d$e2 > 20) + 0))
tested <- psych::corr.test(d[c("e1", "e2", "n1")], method = "spearman")$p
logits <- psych::logit(d$e1 / d$n1)
feldt_low <- consistency$feldt$lower.ci$raw_alpha
odds_table <- broom::tidy(glm(e1 ~ log(n1), poisson, d), exponentiate = TRUE)
of_tests <- list(broom::tidy(t.test(d$e1, d$e2)), broom::tidy(t.test(d$e1, d$e2, paired = TRUE, alternative = "l")),
                 broom::tidy(t.test(d$e1, d$e2, var.equal = TRUE)), broom::tidy(cor.test(d$e1, d$e2)),
                 broom::tidy(kruskal.test(e1 ~ arm, d)))
straight <- lm(e1 ~ n1, data = d)
how_well <- broom::glance(straight)
shape <- c(psych::skew(d$year), psych::kurtosi(d$year))

# data.table, which changes a table in place
library(data.table)
fast <- fread("trials.csv")
fast[, risk := e1 / n1]
fast[year > 1995, late := 1]
fast[, share := n1 / sum(n1), by = arm]
fast[, arm_number := .GRP, by = arm]
by_arm <- fast[n1 > 200, .(risk = mean(risk), .N), by = .(arm)]
events_in_a <- fast[arm == "a", sum(e1)]
by_size <- fast[order(-n1), .(arm, n1)]
