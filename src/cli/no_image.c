/* For a build that cannot run its own programs. The default rules are then compiled at each start, like any others. */
#include "engine/image.h"

const Image default_image = {0};
