"""The choice of what stands below a new split."""

from engine.editing.splitting import Below
from gui.widgets.controls import Choice

_TIP = (
    "Keep leaves the splits below as they are, and counts their rows again. Regrow grows and prunes "
    "each branch by the tree's settings."
)


class BelowChoice(Choice):
    """What stands below a new split."""

    def __init__(self, first: Below, can_keep: bool = True) -> None:
        super().__init__("Below the new split", _TIP)
        kept = {"Keep the subtrees": Below.KEEP} if can_keep else {}
        self.offer(kept | {"Regrow": Below.REGROW, "Leaves only": Below.LEAVES})
        self.show_value(first)
