from engine.export.formats import FORMATS, Group, formats_in

# The formats whose files can be searched for their words, and those of them that need no painter.
WORDED = FORMATS.keys() - formats_in(Group.PICTURE)
UNPAINTED = WORDED - {"html"}
