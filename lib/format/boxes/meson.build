core_sources += files('boxes_read.c', 'boxes_write.c', 'channels.c', 'metadata_write.c', 'page_boxes.c')
