enum { CAPACITY = 16 };

static int items[CAPACITY];
static unsigned head, tail, dropped;

void ring_push(int item)
{
    if (head - tail == CAPACITY) {
        tail++;
        dropped++;
    }
    items[head++ % CAPACITY] = item;
}

int ring_pop(void) { return head == tail ? -1 : items[tail++ % CAPACITY]; }

unsigned ring_dropped(void)
{
#ifdef RING_STATISTICS /* Only the build knows which of the two it is. */
    return dropped;
#else
    return 0;
#endif
}
