int g(int);
template <class A, class B> struct Pair { A a; B b; };

struct Box {
    // expect: cyclomatic_complexity=2 parameter_count=2 total_lines=3
    Box(int n, Pair<Pair<int, int>, int> = {})
        : size{n ? n : 1}, spare(0) {
    }

    // expect: cyclomatic_complexity=1 parameter_count=1
    Box &operator=(Box &&other) && { auto &&same = static_cast<Box &&>(other); return same; }

    // expect: parameter_count=2 cyclomatic_complexity=2 cognitive_complexity=1
    bool operator()(int a, int b) const { return a and b; }

    // expect: parameter_count=0 token_count=10
    operator unsigned() const { return size; }

    ~Box() noexcept(true);
    int size, spare;
};

// expect: token_count=13 cyclomatic_complexity=1 parameter_count=0
Box::~Box() noexcept(true) = default;

// 1 for the if in the try, 1 for each catch, and 2 for the if in a catch.
// expect: cyclomatic_complexity=5 cognitive_complexity=5 max_nesting=2 total_lines=7
void handles(int n) try {
    if (n) g(n);
} catch (int) {
    g(0);
} catch (...) {
    if (n) throw;
}

// The lambda deepens its if, and the loop adds 1.
// expect: cyclomatic_complexity=3 cognitive_complexity=3 max_nesting=1 parameter_count=0
int host() {
    int values[2]{1, 2};
    auto sign = [](int &&a, int) {
        if (a) return 1;
        return 0;
    };
    for (auto &&value : values) g(value);
    return sign(1, 2);
}

// An overload with other parameters is not the function itself.
// expect: cognitive_complexity=0
int g(int a, int b) { return g(a + b); }
