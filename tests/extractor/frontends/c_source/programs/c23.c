/* C23. Every function holds exactly one loop, of 3 iterations. */
enum small : unsigned char { THREE = 3 };
constexpr int count = 0b11;

[[nodiscard("why"), gnu::noinline]] static int attributed([[maybe_unused]] int a, int b [[maybe_unused]])
{
    [[maybe_unused]] int spare [[gnu::aligned(16)]] = 0;
    for (auto i = 0; i < count; i++)
        switch (i) { case 0: b++; [[fallthrough]]; default: b--; }
    [[maybe_unused]] done:
    return b;
}

bool keywords(int, ...)
{
    static_assert(true);
    alignas(8) static thread_local typeof_unqual(const int) total;
    typeof(nullptr) none = nullptr;
    for (unsigned _BitInt(7) i = 0uwb; i < 1'003 - 1'000; i++)
        total += attributed(u8'a', alignof(long)) + (static int){ 1 };
    return none == nullptr && !false;
}

int enumerated(void)
{
    int sum = {};
    for (int i = 0; i < THREE * sizeof(enum small); i++)
        sum += _Generic(true, bool: 1, default: 2);
    return sum;
}
