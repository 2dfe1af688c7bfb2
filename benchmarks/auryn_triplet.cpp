// The `triplet` workload in Auryn. Arguments: inputs, outputs, chance, rate in Hz, weight in thresholds, seconds.
// Auryn's own minimal triplet rule has the hippocampal all-to-all parameters.
#include <chrono>
#include <cstdio>

#include "auryn.h"

int main(int count, char** arguments) {
    using namespace auryn;
    auto number = [&](int place) { return std::atof(arguments[place]); };
    auryn_init(count, arguments, ".", "triplet");
    sys->quiet = true;
    auto* inputs = new PoissonGroup(number(1), number(4));
    auto* cells = new IafPscDeltaGroup(number(2));  // 20 ms, 2 ms refractory, and 10 mV from rest to threshold
    double largest = number(5) * 10e-3;
    new MinimalTripletConnection(inputs, cells, largest / 2, number(3), largest, largest, MEM);
    new PopulationRateMonitor(cells, "rate.txt", number(6) / 10);

    auto began = std::chrono::steady_clock::now();
    sys->run(number(6));
    std::printf("loop_s %f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    auryn_free();
}
