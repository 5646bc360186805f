library_sources += files(
  'dim.c',
  'dim_order.c',
  'dim_table.c',
  'dtype.c',
  'tensor.c',
  'type.c',
)
