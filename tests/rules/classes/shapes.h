// Shape has the heirs Circle, in circle.cc, and Square and Cube, in square.cc.
struct Shape {
    virtual ~Shape() {}  // expect: is_destructor=1 is_constructor=0 is_virtual=1 is_method=1
    virtual double area() const = 0;

    // expect: derived_classes=3 overriding_methods=2 is_override=0 inheritance_depth=0
    // expect: class_virtual_methods=4 base_classes=0
    virtual int corners() const { return 0; }

    virtual int colour() const { return 1; }  // expect: overriding_methods=0 is_destructor=0
};

struct Named {
    virtual const char *name() const;
};
