#include <exception>

#include "shapes.h"

struct Square : virtual Shape {
    double area() const override;
    int corners() const override { return 4; }  // expect: overriding_methods=1 is_override=1
};

struct Cube final : Square {
    double area() const override { return 6; }  // expect: inheritance_depth=2 base_classes=1
    int corners() const override { return 8; }
};

double Square::area() const { return 1; }  // expect: derived_classes=1 is_instantiation=0

// expect: virtual_calls=1 max_virtual_targets=2 mean_virtual_targets=2.0
double through_square(Square *square) { return square->area(); }

// expect: virtual_calls=0 max_virtual_targets=0 mean_virtual_targets=0.0 is_lambda=0
double through_final(Cube *cube) { return cube->area(); }

// The library has heirs of its own.
// expect: virtual_calls=1 devirtualizable_calls=0
const char *through_library(std::exception &error) { return error.what(); }

template <class T> T twice(T x) { return x + x; }  // expect: is_instantiation=1

int uses_both(int x) {
    auto next = [](int y) { return y + 1; };  // expect: is_lambda=1
    return twice(next(x));
}
