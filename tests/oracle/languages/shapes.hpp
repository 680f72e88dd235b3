namespace geo {
struct Shape {
    virtual ~Shape() {}
    virtual double area() const = 0;
    virtual int corners() const { return 0; }
};

template <class T> T biggest(T a, T b) { return a < b ? b : a; }
inline int used_by_nobody(int x) { return biggest(x, 3); }
}
