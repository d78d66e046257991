/* What is known here of EPSG's coordinate systems. */
#ifndef DWT_CLI_EPSG_H
#define DWT_CLI_EPSG_H

#include <stdbool.h>

typedef enum epsg_axis {
    EPSG_EAST,
    EPSG_NORTH,
    EPSG_OTHER, /* as at the poles, and where axes point west or south */
} epsg_axis;

typedef struct epsg_system {
    bool is_known, is_geographic;
    epsg_axis first_axis;
} epsg_system;

epsg_system epsg_lookup(unsigned long code);

#endif
