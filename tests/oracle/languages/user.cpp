#include "shapes.hpp"

extern "C" int destroy(geo::Shape *shape) noexcept {
    int corners = geo::biggest(shape->corners(), 1);
    delete shape;
    return corners;
}

int main(int count, char **) { return count > 1 && destroy(nullptr); }
