// What both harnesses share: one design, with a context of its own.
#include <cstdint>

#include "Design.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct Junk : VerilatedContext {
    explicit Junk(int seed) {
        threads(1);
        randReset(2);
        randSeed(seed);
    }
};

struct Instance {
    Junk context;
    Design design;

    explicit Instance(int seed) : context(seed), design(&context) {}

    void clock(CData& pin) {
        pin = 0;
        design.eval();
        pin = 1;
        design.eval();
    }
};
