# Types that the compiler cannot infer, each followed by its repair.

drag = 0.02 # planted: landing_speeds

function landing_speeds(heights)
    speeds = similar(heights)
    for i in eachindex(heights)
        z, v = heights[i], 0.0
        while z > 0
            # planted: landing_speeds
            v += 0.02 * (9.81 - drag * v^2) # planted: landing_speeds
            z -= 0.02 * v                   # planted: landing_speeds
        end
        speeds[i] = v
    end
    return speeds
end

const DRAG = 0.02

function landing_speeds_repaired(heights)
    speeds = similar(heights)
    for i in eachindex(heights)
        z, v = heights[i], 0.0
        while z > 0
            v += 0.02 * (9.81 - DRAG * v^2)
            z -= 0.02 * v
        end
        speeds[i] = v
    end
    return speeds
end

function uptake(substrate)
    enzyme = Dict("name" => "urease", "vmax" => 3.2, "km" => 0.4) # planted: uptake
    vmax, km = enzyme["vmax"], enzyme["km"]                       # planted: uptake
    rates = similar(substrate)
    for i in eachindex(substrate)
        rates[i] = vmax * substrate[i] / (km + substrate[i]) # planted: uptake
    end
    return rates
end

function uptake_repaired(substrate)
    enzyme = (name = "urease", vmax = 3.2, km = 0.4)
    vmax, km = enzyme.vmax, enzyme.km
    rates = similar(substrate)
    for i in eachindex(substrate)
        rates[i] = vmax * substrate[i] / (km + substrate[i])
    end
    return rates
end

mutable struct Reservoir
    storage::Real # planted: river_level
    leak::Real    # planted: river_level
end

function river_level(rain)
    reservoir = Reservoir(0.0, 0.1)
    flow = similar(rain)
    for day in eachindex(rain)
        released = reservoir.leak * reservoir.storage # planted: river_level
        reservoir.storage += rain[day] - released     # planted: river_level
        flow[day] = released                          # planted: river_level
    end
    return flow
end

mutable struct ConcreteReservoir
    storage::Float64
    leak::Float64
end

function river_level_repaired(rain)
    reservoir = ConcreteReservoir(0.0, 0.1)
    flow = similar(rain)
    for day in eachindex(rain)
        released = reservoir.leak * reservoir.storage
        reservoir.storage += rain[day] - released
        flow[day] = released
    end
    return flow
end
