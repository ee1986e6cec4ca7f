"""Scripts that use the package meta, alone or beside metafor."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from parity._evidence.meta.data import trials
from parity.cli import app

SCRIPT = """
library(meta)
library(metafor)
d <- read.csv("trials.csv")
m <- metabin(events1, n1, events2, n2, studlab = author, data = d, sm = "OR", comb.fixed = FALSE, hakn = TRUE)
summary(m, comb.random = FALSE)
print(m, digits = 2, big.mark = ",")
jackson <- metagen(effect, se, data = d, method.tau = "DL")
update(jackson, subset = year > min(year), method.tau = "REML")
blup(jackson)
metagen(setNames(d$effect, d$author), setNames(d$se, d$region))
as.data.frame(m)[, c("studlab", "incr.e")]
forest(m, sortvar = -TE, leftcols = c("studlab", "year"), fontsize = 8, file = "forest.pdf")
update(m, subgroup = region)
metagen(d$effect, d$se, byvar = d$region)
dose <- c(1, 4, 2, 8, 5, 3)
fit <- metareg(m, ~ dose + region)
predict(metareg(m, centre), newmods = 2)
bubble(fit)
res <- rma(effect, sei = se, data = d)
meta::forest(res)
trimfill(res)
metafor::trimfill(m)
metainf(m, sortvar = year)
leave1out(res, method = "REML")
leave1out(res)[2:3]
fit <- rma.mv(effect, se^2, random = ~ 1 | region, data = d, control = list(rel.tol = 1e-6))
regtest(res, sqrt(vi), model = "lm")
X <- cbind(dose, d$year - 2000)
rma(effect, sei = se, mods = ~ X, data = d, method = "DL")
library(splines)
rma(effect, sei = se, mods = ~ ns(dose, 2) + I(year %% 3), data = d)
res$slab <- d$author
forest(res, ilab = cbind(n1, n2))
print(m$data$region)
m$studlab <- toupper(m$studlab)
m$TE <- round(m$TE, 1)
forest(m)
"""


@pytest.mark.live
def test_each_call_gets_the_method_that_r_ran(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials(3, 6).to_csv("trials.csv", index=False)
    Path("both.R").write_text(SCRIPT)
    result = CliRunner().invoke(app, ["migrate", "both.R", "--out", "out"])
    assert result.exit_code == 0, result.output
    written = "".join(Path("out/both.py").read_text().replace("'", '"').split())
    for call in (
        'meta.forest(m,sortvar="-TE"',
        'meta.update(m,subgroup="region")',
        'print(m.formatted(digits=2,big_mark=","))',
        'subset=jackson["data"]["year"]>',
        "meta.blup(jackson)",
        'meta.metareg(m,"~dose+region",data=pd.DataFrame({"dose":np.array(dose)}))',
        "metafor.predict(meta.metareg(",
        "metafor.forest(res)",
        "metafor.trimfill(res)",
        "meta.trimfill(m)",
        'meta.metainf(m,sortvar="year")',
        "print(metafor.leave1out(res))",
        "metafor.as_data_frame(metafor.leave1out(res)).iloc[1:3]",
        'metafor.regtest(res,model="lm")',
        '"Xdose":X.to_numpy()[:,0]',
        'mods="~ns(dose,2)+I(year_term)"',
        'res=base.modifyList(res,{"slab":d["author"]})',
        'ilab=res["data"][["n1","n2"]]',
        'm=base.modifyList(m,{"TE":base.round(m["TE"],1)})meta.forest(m)',
    ):
        assert call in written
    assert b"R Graphics Output" in Path("forest.pdf").read_bytes()


@pytest.mark.live
def test_the_summary_of_a_filled_analysis_differs_only_by_the_solver(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("filled.R").write_text(
        "library(meta)\n"
        "m <- metagen(-c(.2, .5, .3, 1.1, 1.6, .4, 2.2, .1, .9), c(.1, .2, .15, .4, .5, .2, .6, .12, .3))\n"
        "filled <- trimfill(m)\n"
        "summary(filled)\n"
    )
    result = CliRunner().invoke(app, ["migrate", "filled.R", "--out", "out"])
    assert result.exit_code == 0, result.output
    assert "R's solver tolerance" in result.output
