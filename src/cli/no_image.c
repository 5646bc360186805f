/* For a build that cannot run its own programs. All rules are then compiled at each start. */
#include "engine/image.h"

const Image built_images[] = {{0}};
