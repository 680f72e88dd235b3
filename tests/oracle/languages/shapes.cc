// Much of what C++ adds to GIMPLE.
#include <stdexcept>
#include <string>
#include <vector>

#include "shapes.hpp"

namespace geo {
struct Named {
    virtual const char *name() const { return "nameless"; }
};

struct Circle final : Named, Shape {
    double radius;
    explicit Circle(double r) : radius(r) {}
    double area() const override { return radius * radius; }
};

struct Square : virtual Shape {
    std::string label;
    Square();
    ~Square() override;
    double area() const override { return label.size(); }
    int never_called() { return label[0]; }
};
Square::Square() : label("square") {}
Square::~Square() { label.clear(); }

bool operator==(const Circle &a, const Circle &b) { return a.radius == b.radius; }
}

static std::string repeated(std::string text, int, int times) {
    std::string all;
    while (times--) all += text;
    return all;
}

double total(const std::vector<geo::Shape *> &all, geo::Named &named) {
    double sum = 0;
    auto add = [&](auto x) { sum += x; };
    for (auto *shape : all) add(shape->area()), add(shape->corners());
    try {
        if (sum < 0) throw std::runtime_error(named.name());
    } catch (const std::exception &error) {
        sum = repeated(error.what(), 0, 2).size();
    } catch (...) {
        throw;
    }
    return geo::biggest(sum, 1.0) + geo::biggest(1, 2);
}

int through_members(geo::Circle *c, double geo::Circle::*field, int (geo::Shape::*method)() const) {
    static int calls = c->corners();
    thread_local std::string last;
    return c->*field + (c->*method)() + calls++ + last.size() + (c == nullptr);
}

double initial = total({}, *new geo::Circle(2));
