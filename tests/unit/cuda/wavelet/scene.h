/* A seeded tile, with its plan and its pixels in some layout on the host and on the device. */
#ifndef DWT_TEST_CUDA_WAVELET_SCENE_H
#define DWT_TEST_CUDA_WAVELET_SCENE_H

#include "tests/support/random.h"
#include "tests/unit/cuda/wavelet/suites.h"

enum {
    MOST_COMPONENTS = 5
};

/* What is not drawn from the seed. */
typedef struct scene_recipe {
    int most_width, most_height;
    bool tidy;         /* at the origin, in multiples of 8, with alike components and pixels without gaps */
    bool partial;      /* with a window, a reduction, and components that are not wanted */
    bool lossy_colour; /* 8-bit colour under 9/7, whose details can be quantised */
} scene_recipe;

typedef struct test_scene {
    dwt_frame frame;
    dwt_sampling sampling[MOST_COMPONENTS];
    dwt_tile_coding coding;
    dwt_component_coding component_coding[MOST_COMPONENTS];
    dwt_arena arena;
    dwt_job job;
    uint32_t reduce;

    /* The device's pixels are an allocation of their own, so that sanitizers see any access past them. */
    size_t size;
    uint8_t *host, *device;
    dwt_view host_views[MOST_COMPONENTS], device_views[MOST_COMPONENTS];
} test_scene;

/* The host's pixels start as noise. */
void scene_create(test_scene *scene, scene_recipe recipe, test_random *random);
void scene_destroy(test_scene *scene);

#endif
