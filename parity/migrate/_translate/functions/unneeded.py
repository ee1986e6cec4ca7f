"""Functions that give no result of an analysis, and so need no translation."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import OTHER_PLOT, Dots, NotNeededError, translates
from parity.migrate._translate.translator import Translator

_REASONS = {
    "It sets R up.": """
        library require requireNamespace p_load install.packages installed.packages options rm gc setwd
        dir.create dir.exists detach Sys.setlocale sessionInfo session_info citation
        packageVersion help conflict_prefer conflicts_prefer theme_set warning warnings flush.console remove
        Sys.setenv Sys.sleep .libPaths registerDoParallel txtProgressBar setTxtProgressBar windowsFonts""",
    "It only looks at the data.": "str glimpse View view class typeof ls skim",
    OTHER_PLOT: """
        ggplot qplot ggsave ggarrange grid.arrange plot_grid theme
        qqline xyplot par layout png pdf jpeg tiff svg bmp postscript cairo_pdf dev.off dev.new dev.copy
        dev.print graphics.off points lines segments arrows rect polygon axis box grid legend title
        mtext grid.text grid.lines grid.rect grid.segments grid.draw grid.newpage curve
        contour rug symbols x11 X11 windows quartz dev.flush
        ggplotly include_graphics corrplot ggplotGrob arrangeGrob""",
}


def _unneeded(reason: str) -> None:
    @translates(*_REASONS[reason].split())
    def spelling(t: Translator, arguments: Dots) -> str:
        raise NotNeededError(reason)


for _reason in _REASONS:
    _unneeded(_reason)


@translates("plot", "plot.new", "hist", "barplot", "boxplot", "pairs", "qqnorm", "matplot", "pie")
@translates("stripchart", "dotchart", "mosaicplot", "image")
def _new_plot(t: Translator, arguments: Dots) -> str:
    """The annotations that follow belong to it, and no longer to a twin's plot."""
    t.script.has_plot = False
    raise NotNeededError(OTHER_PLOT)


@translates("on.exit")
def _on_exit(t: Translator, expr: Py, add: bool = False, after: bool = True) -> str:
    """Most such code closes a device, and is found not to be needed as the argument is translated."""
    raise UnsupportedError("`on.exit` has no translation")
