/* Drops balls and boxes on a floor. */

#include "chipmunk/chipmunk.h"
#include "inputs.h"

enum { BODIES = 150 };
static cpSpace *space;
static cpBody *bodies[BODIES];

static void prepare(void)
{
    space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -100));
    cpSpaceAddShape(space, cpSegmentShapeNew(cpSpaceGetStaticBody(space), cpv(-900, 0), cpv(900, 0), 1));
    for (int k = 0; k < BODIES; k++) {
        cpBody *body = bodies[k] = cpSpaceAddBody(space, cpBodyNew(1, 20));
        cpBodySetPosition(body, cpv(k % 15 * 11 + random_below(3), 6 + k / 15 * 11));
        cpShape *shape = k % 2 ? cpCircleShapeNew(body, 5, cpvzero) : cpBoxShapeNew(body, 9, 9, 0);
        cpShapeSetFriction(cpSpaceAddShape(space, shape), 0.6);
    }
}

static void run_round(void)
{
    for (int step = 0; step < 60; step++)
        cpSpaceStep(space, 1.0 / 60);
    record((int)cpBodyGetPosition(bodies[7]).y);
}
