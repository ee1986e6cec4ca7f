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
of_line <- broom::tidy(lm(e1 ~ n1, data = d))
