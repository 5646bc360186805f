#ifndef BASE_SOURCE_DIGEST_H
#define BASE_SOURCE_DIGEST_H

/* Names the library's source code, in hexadecimal; the build generates it. Unlike the version it changes with every
 * edit, and unlike the linker's build ID it is the same in the program, in the shared library and on other machines. */
extern const char source_digest[];

#endif
