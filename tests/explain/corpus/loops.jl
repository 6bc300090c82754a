# Mistakes in scalar loops, each followed by its repair.

using Random

const COSINE_SERIES = Tuple(Float64((-1)^k / factorial(big(2k))) for k in 0:14)

"cos(2πt) without branches, so that a loop over it vectorises."
@inline cos_turns(t) = evalpoly((2π * (t - round(t)))^2, COSINE_SERIES)

function structure_factor(x)
    amplitudes = zeros(32)
    for k in eachindex(amplitudes)
        total = 0.0
        @inbounds @simd for i in eachindex(x)
            total += cos(2π * k * x[i]) # planted: structure_factor
        end
        amplitudes[k] = total^2 / length(x)
    end
    return amplitudes
end

function structure_factor_repaired(x)
    amplitudes = zeros(32)
    for k in eachindex(amplitudes)
        total = 0.0
        @inbounds @simd for i in eachindex(x)
            total += cos_turns(k * x[i])
        end
        amplitudes[k] = total^2 / length(x)
    end
    return amplitudes
end

function weir_discharge(depth, width)
    head = depth^1.5 # planted: channel_flow
    return 1.84 * (width - 0.2 * depth) * head
end

function channel_flow(depth, width)
    flow = similar(depth)
    @inbounds for i in eachindex(depth, width)
        flow[i] = max(weir_discharge(depth[i], width[i]), 0.0)
    end
    return flow
end

function weir_discharge_repaired(depth, width)
    head = depth * sqrt(depth)
    return 1.84 * (width - 0.2 * depth) * head
end

function channel_flow_repaired(depth, width)
    flow = similar(depth)
    @inbounds for i in eachindex(depth, width)
        flow[i] = max(weir_discharge_repaired(depth[i], width[i]), 0.0)
    end
    return flow
end

function ring_correlation(spins)
    n = length(spins)
    correlation = zeros(60)
    @inbounds for lag in eachindex(correlation)
        total = 0.0
        for i in 1:n
            j = mod1(i + lag, n) # planted: ring_correlation
            total += spins[i] * spins[j]
        end
        correlation[lag] = total / n
    end
    return correlation
end

function ring_correlation_repaired(spins)
    n = length(spins)
    correlation = zeros(60)
    @inbounds for lag in eachindex(correlation)
        total = 0.0
        for i in 1:n
            j = i + lag > n ? i + lag - n : i + lag
            total += spins[i] * spins[j]
        end
        correlation[lag] = total / n
    end
    return correlation
end

function misfit(model, data, scale)
    total = 0.0
    @inbounds for i in eachindex(model, data)
        # planted: misfit_scan
        total += (scale * model[i] - data[i])^2 # planted: misfit_scan
    end
    return total
end

function misfit_scan(model, data)
    scales = range(0.5, 1.5; length = 400)
    return [misfit(model, data, scale) for scale in scales]
end

function misfit_repaired(model, data, scale)
    total = 0.0
    @inbounds @simd for i in eachindex(model, data)
        total += (scale * model[i] - data[i])^2
    end
    return total
end

function misfit_scan_repaired(model, data)
    scales = range(0.5, 1.5; length = 400)
    return [misfit_repaired(model, data, scale) for scale in scales]
end

function lorentz_spectrum(centres, heights)
    spectrum = zeros(400)
    for k in eachindex(spectrum)
        frequency = k / length(spectrum)
        total = 0.0
        @inbounds for i in eachindex(centres, heights)
            # planted: lorentz_spectrum
            offset = frequency - centres[i]           # planted: lorentz_spectrum
            total += heights[i] / (1.0e-4 + offset^2) # planted: lorentz_spectrum
        end
        spectrum[k] = total
    end
    return spectrum ./ maximum(spectrum)
end

function lorentz_spectrum_repaired(centres, heights)
    spectrum = zeros(400)
    for k in eachindex(spectrum)
        frequency = k / length(spectrum)
        total = 0.0
        @inbounds @simd for i in eachindex(centres, heights)
            offset = frequency - centres[i]
            total += heights[i] / (1.0e-4 + offset^2)
        end
        spectrum[k] = total
    end
    return spectrum ./ maximum(spectrum)
end

function matched_filter(signal, pulse)
    taps = length(pulse)
    response = zeros(length(signal) - taps)
    for i in eachindex(response)
        total = 0.0
        @simd for k in 1:taps
            # planted: matched_filter
            total += pulse[k] * signal[i + k] # planted: matched_filter
        end
        response[i] = total
    end
    return response
end

function matched_filter_repaired(signal, pulse)
    taps = length(pulse)
    response = zeros(length(signal) - taps)
    for i in eachindex(response)
        total = 0.0
        @inbounds @simd for k in 1:taps
            total += pulse[k] * signal[i + k]
        end
        response[i] = total
    end
    return response
end

function add_curl!(w, u, v, n, weight)
    for j in 2:(n - 1), i in 2:(n - 1)
        # planted: vorticity
        dv = v[i + 1, j] - v[i - 1, j] # planted: vorticity
        du = u[i, j + 1] - u[i, j - 1] # planted: vorticity
        w[i, j] += weight * (dv - du)  # planted: vorticity
    end
    return w
end

function vorticity(u, v)
    w = zero(u)
    for step in 1:50
        add_curl!(w, u, v, size(u, 1), 1 / step)
    end
    return w
end

function add_curl_repaired!(w, u, v, n, weight)
    @inbounds for j in 2:(n - 1), i in 2:(n - 1)
        dv = v[i + 1, j] - v[i - 1, j]
        du = u[i, j + 1] - u[i, j - 1]
        w[i, j] += weight * (dv - du)
    end
    return w
end

function vorticity_repaired(u, v)
    w = zero(u)
    for step in 1:50
        add_curl_repaired!(w, u, v, size(u, 1), 1 / step)
    end
    return w
end

function surviving_nuclei(nuclei)
    rng = RandomDevice() # planted: surviving_nuclei
    alive = nuclei
    for _ in 1:10
        decayed = 0
        for _ in 1:alive
            decayed += rand(rng) < 0.01 # planted: surviving_nuclei
        end
        alive -= decayed
    end
    return alive / nuclei
end

function surviving_nuclei_repaired(nuclei)
    rng = Random.default_rng()
    alive = nuclei
    for _ in 1:10
        decayed = 0
        for _ in 1:alive
            decayed += rand(rng) < 0.01
        end
        alive -= decayed
    end
    return alive / nuclei
end
