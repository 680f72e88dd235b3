#include "shapes.h"

namespace {
struct Circle : Named, Shape {
    double radius;
    Circle(double r) : radius(r) {}  // expect: is_constructor=1 is_virtual=0 base_classes=2

    // expect: is_override=1 inheritance_depth=1 derived_classes=0 class_virtual_methods=5
    double area() const override { return 3 * radius * radius; }

    const char *name() const override { return "circle"; }  // expect: is_override=1
};
}

const char *Named::name() const { return ""; }  // expect: overriding_methods=1 derived_classes=1

Shape *circle(double r) { return new Circle(r); }  // expect: is_method=0 virtual_calls=0

// Three classes define `area`, in two units.
// expect: virtual_calls=1 max_virtual_targets=3 devirtualizable_calls=0 virtual_loop_calls=1
// expect: reference_parameters=0
double total(Shape **all, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += all[i]->area();
    return sum;
}

// `corners` has three definitions, `colour` one and `name` two.
// expect: virtual_calls=3 devirtualizable_calls=1 mean_virtual_targets=2.0 virtual_loop_calls=0
// expect: reference_parameters=2
int describe(const Shape &shape, Named &&named) {
    return shape.corners() + shape.colour() + *named.name();
}
