/* Rectangles on the reference grid, and what tiles, subsampling and reduction make of them (T.800 B.2, B.3). */
#ifndef DWT_OPENJP2_GEOMETRY_H
#define DWT_OPENJP2_GEOMETRY_H

#include <assert.h>
#include <sys/param.h>

#include "dwt/dwt.h"

/* The second corner is outside. */
typedef struct grid_rect {
    uint32_t x0, y0, x1, y1;
} grid_rect;

typedef struct tile_grid {
    grid_rect picture;
    dwt_point origin;
    dwt_extent tile;
} tile_grid;

static inline uint64_t rect_area(grid_rect rect)
{
    return (uint64_t)(rect.x1 - rect.x0) * (rect.y1 - rect.y0);
}

static inline bool rect_holds(grid_rect outer, grid_rect inner)
{
    return outer.x0 <= inner.x0 && outer.y0 <= inner.y0 && outer.x1 >= inner.x1 && outer.y1 >= inner.y1;
}

static inline bool rects_touch(grid_rect a, grid_rect b)
{
    return a.x0 <= b.x1 && b.x0 <= a.x1 && a.y0 <= b.y1 && b.y0 <= a.y1;
}

/* Of two that touch. */
static inline grid_rect rect_overlap(grid_rect a, grid_rect b)
{
    return (grid_rect){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static inline grid_rect rect_around(grid_rect a, grid_rect b)
{
    return (grid_rect){MIN(a.x0, b.x0), MIN(a.y0, b.y0), MAX(a.x1, b.x1), MAX(a.y1, b.y1)};
}

static inline uint32_t divide_up(uint32_t value, uint64_t divisor)
{
    return (uint32_t)((value + divisor - 1) / divisor);
}

/* The samples that a component has in the rectangle. */
static inline grid_rect rect_samples(grid_rect rect, uint32_t dx, uint32_t dy, uint32_t reduce)
{
    const uint64_t across = (uint64_t)dx << reduce, down = (uint64_t)dy << reduce;
    return (grid_rect){divide_up(rect.x0, across), divide_up(rect.y0, down), divide_up(rect.x1, across),
                       divide_up(rect.y1, down)};
}

/* The columns and rows of the tiles that a part of the picture meets. */
static inline grid_rect tiles_in(const tile_grid *grid, grid_rect rect)
{
    if (!rect_area(rect))
        return (grid_rect){0};
    return (grid_rect){(rect.x0 - grid->origin.x) / grid->tile.width, (rect.y0 - grid->origin.y) / grid->tile.height,
                       divide_up(rect.x1 - grid->origin.x, grid->tile.width),
                       divide_up(rect.y1 - grid->origin.y, grid->tile.height)};
}

/* The part of the picture that these columns and rows of tiles cover. */
static inline grid_rect rect_of_tiles(const tile_grid *grid, grid_rect tiles)
{
    const uint64_t width = grid->tile.width, height = grid->tile.height;
    return (grid_rect){(uint32_t)MAX(grid->origin.x + tiles.x0 * width, grid->picture.x0),
                       (uint32_t)MAX(grid->origin.y + tiles.y0 * height, grid->picture.y0),
                       (uint32_t)MIN(grid->origin.x + tiles.x1 * width, grid->picture.x1),
                       (uint32_t)MIN(grid->origin.y + tiles.y1 * height, grid->picture.y1)};
}

static inline uint32_t tiles_across(const tile_grid *grid)
{
    return divide_up(grid->picture.x1 - grid->origin.x, grid->tile.width);
}

static inline uint64_t tile_count(const tile_grid *grid)
{
    const uint64_t count = rect_area(tiles_in(grid, grid->picture));
    assert(count > 0);
    return count;
}

static inline grid_rect rect_of_tile(const tile_grid *grid, uint32_t index)
{
    const uint32_t column = index % tiles_across(grid), row = index / tiles_across(grid);
    return rect_of_tiles(grid, (grid_rect){column, row, column + 1, row + 1});
}

#endif
