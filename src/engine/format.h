/* What a file's name says of its format. */
#ifndef ENGINE_FORMAT_H
#define ENGINE_FORMAT_H

#include "base/diag.h"
#include "regraft.h"

/* RG_FORMAT_AUTO if the extension names none that is written. */
rg_format format_of_path(const char *path);
/* False, with an error, if `format` is left to the name and that promises one which is not written. A name without an
 * extension, a temporary one, and one that ends as the input's does, promise the input's format. */
bool format_check_path(const char *path, rg_format format, const char *input, Diags *diags);
/* The same for a file that a shell has opened, which may be a log of any name: only a picture, an archive and the model
 * of another framework are refused. */
bool format_check_redirection(const char *path, Diags *diags);

#endif
