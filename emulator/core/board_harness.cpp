// Drives a board's three pins: the oscillator, and the serial line both ways.
#include "harness.h"

struct Wired : Instance {
    using Instance::Instance;
    int heard = -1;  // clocks since the start bit of the byte that is coming in
    int byte = 0;

    // One clock. Returns a byte from the board, or -1.
    int step(int level, int divisor) {
        design.rx = level;
        clock(design.oscillator);
        if (heard < 0 && design.tx) return -1;
        if (++heard % divisor != divisor / 2) return -1;
        if (heard / divisor < 9) {
            byte = byte >> 1 | design.tx << 7;
            return -1;
        }
        heard = -1;
        return design.tx ? byte : -1;
    }
};

EXPORTED Wired* power_up(int junk) {
    Wired* it = new Wired(junk);
    for (int n = 0; n < 1000; n++) it->step(1, 2);
    return it;
}

EXPORTED void power_down(Wired* it) { delete it; }

// Sends `count` bytes, and waits `clocks` more or until the byte `end` comes. Returns how many bytes came.
EXPORTED int talk(Wired* it, const uint8_t* in, int count, uint8_t* out, int divisor, int clocks, int end) {
    int received = 0, sending = 10 * divisor * count;
    for (int now = 0; now < sending + clocks; now++) {
        int bit = now / divisor;
        int level = now < sending ? (0x200 | in[bit / 10] << 1) >> bit % 10 & 1 : 1;
        int byte = it->step(level, divisor);
        if (byte >= 0) out[received++] = byte;
        if (byte == end && now >= sending) break;
    }
    return received;
}
