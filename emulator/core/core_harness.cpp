// Drives the core's bus and streams. A call returns -1 if the core keeps it waiting for `patience` clocks.
#include "harness.h"

EXPORTED Instance* power_up(int junk) {
    Instance* it = new Instance(junk);
    Design& core = it->design;
    core.i___05Fvalid = core.bus___05Fvalid = 0;
    core.o___05Fready = core.rst = 1;
    it->clock(core.clk);
    core.rst = 0;
    return it;
}

EXPORTED void power_down(Instance* it) { delete it; }

EXPORTED int transfer(Instance* it, int write, const int64_t* addresses, uint64_t* entries, int count, int patience) {
    Design& core = it->design;
    for (int n = 0; n < count; n++) {
        core.bus___05Fvalid = 1;
        core.bus___05Fwrite = write;
        core.bus___05Faddress = addresses[n];
        core.bus___05Fdata = entries[n];
        for (int waited = 0; !core.bus___05Fdone; it->clock(core.clk))
            if (++waited == patience) return -1;
        if (core.bus___05Ferror) return -1;
        entries[n] = core.bus___05Fanswer;
        it->clock(core.clk);
        core.bus___05Fvalid = 0;
    }
    return count;
}

// Returns how many events came out. On the wire `last` is bit 16, and in the arrays bit 15.
EXPORTED int exchange(Instance* it, const uint16_t* in, int count, uint16_t* out, int room, int64_t* clocks,
                      int patience) {
    Design& core = it->design;
    int sent = 0, received = 0;
    for (int waited = 0; sent < count || !core.idle; waited++, ++*clocks) {
        if (waited == patience || received == room) return -1;
        core.i___05Fvalid = sent < count;
        if (sent < count) core.i___05Fpayload = (in[sent] & 0x7FFF) | (in[sent] & 0x8000) << 1;
        core.clk = 0;
        core.eval();
        sent += core.i___05Fvalid && core.i___05Fready;
        if (core.o___05Fvalid) {
            out[received++] = core.o___05Fpayload | (core.o___05Fpayload >> 1 & 0x8000);
            waited = 0;
        }
        core.clk = 1;
        core.eval();
    }
    core.i___05Fvalid = 0;
    return received;
}
