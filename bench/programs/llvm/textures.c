/* Makes noise, scales it, compresses it and counts the blocks with stb: floats, small tables and a hash map. */
#define STB_DS_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stdio.h>
#include <string.h>

#include <stb/stb_ds.h>
#include <stb/stb_dxt.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_perlin.h>

enum { LARGE = 61, SMALL = 32 };
static unsigned char large[LARGE * LARGE * 4], small[SMALL * SMALL * 4];

int main(void)
{
    struct {
        unsigned long key;
        int value;
    } *blocks = NULL;
    for (int i = 0; i < LARGE * LARGE * 4; i++)
        large[i] =
            (unsigned char)(128 + 100 * stb_perlin_noise3(i / 4 % LARGE / 9.f, i / 4 / LARGE / 9.f, i % 4, 0, 0, 0));
    stbir_resize_uint8(large, LARGE, LARGE, 0, small, SMALL, SMALL, 0, 4);
    for (int i = 0; i < SMALL * SMALL * 4; i += 64) {
        unsigned long block;
        stb_compress_dxt_block((unsigned char *)&block, small + i, 0, STB_DXT_HIGHQUAL);
        hmput(blocks, block, i);
    }
    for (int i = 0; i < hmlen(blocks); i++)
        printf("%lx %d\n", blocks[i].key, hmget(blocks, blocks[i].key));
}
