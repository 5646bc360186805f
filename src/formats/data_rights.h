/* What the writer of a model may do to the files of data beside it. With no rights, it names the data after its
 * contents. */
#ifndef FORMATS_DATA_RIGHTS_H
#define FORMATS_DATA_RIGHTS_H

enum {
    DATA_MAY_WRITE_USUAL = 1,
    DATA_MAY_WRITE_SPARE = 2,
    DATA_MAY_DROP_OLD = 4 /* the replaced model's data, if that is named after its contents */
};

#endif
