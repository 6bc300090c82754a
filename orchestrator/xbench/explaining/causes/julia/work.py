"""Tells what kind of work a Julia site does, from the frames below it and what it allocates."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from xbench.explaining.causes.advisor import (
    BEYOND_THE_ANSWER,
    MOST_ORIGINS,
    Advice,
    Hotspot,
    ProfiledVariant,
    nearest_loops,
)
from xbench.explaining.causes.julia import forms
from xbench.model.explanations import Chain, Site
from xbench.rewrites.loops import extends_itself

_FUNCTIONS = r"a?(?:sin|cos|tan)h?|sincos|(?:sin|cos|sincos|cis)pi|cis|exp(?:2|10|m1)?|erfc?"
_IN_JULIA_OR_LIBM = r"(?:(?:_fast)? \w+\.jl|f? lib(?:openlib)?m\.)"
_ELEMENTARY = rf"({_FUNCTIONS}|log(?:2|10|1p)?|cbrt){_IN_JULIA_OR_LIBM}"
_TUNED = r"blas|lapack|fftw|suitesparse|umfpack|cholmod"
# The first that matches a frame decides. Its group, if any, names the operation.
_BY_FRAME = (
    (r"(rand\w*!?|shuffle!?) \w+\.jl", forms.RANDOM),
    (r"(?:\^|pow_body|pow_fast) (?:fast)?math\.jl|\S+ pow\.jl", forms.POWER),
    (_ELEMENTARY, forms.MATH),
    (r"(mod1?|rem|div|fld1?|cld|divrem) (?:int|div|operators)\.jl", forms.REMAINDER),
)
_ON_STRINGS = (
    r"\S+ (?:string|substring|unicode|regex|parse|Ryu|Printf)\.jl"
    r"|(?:string|print_to_string|split|join|readline|readuntil|copyline|[lr]?strip) \w+\.jl"
)
_ARRAY_TYPES = ("Array", "GenericMemory", "Memory", "BitArray", "Buffer", "BufferType")
_FUSING = ("copyto! broadcast.jl", "mapreduce_impl reduce.jl", "_mapreducedim! reducedim.jl")
OUTER_FRAMES = 12  # a deep stack comes without its middle, which follows these
MATH_PART = 0.1  # of a fused loop's samples; with fewer, the function is not what it waits for
STRING_PART = 0.15  # of the allocations; making one string takes a few others
SMALL_BYTES = 256  # the most that a box, or an array of a few elements, takes
BOX_NS = 400  # a line that takes longer than this for each box has other work to do
COPY_NS_PER_BYTE = 2  # and likewise for each byte of its arrays


def hotspots_of(variant: ProfiledVariant, site: Site) -> Iterator[Hotspot]:
    chains = site.chains or (Chain((), site.time_share),)
    scale = site.time_share / (sum(chain.time_share for chain in chains) or 1)
    allocating, scalar_loops = _allocating(variant, site), _scalar_loops(variant, site)
    for chain in chains:
        hotspot = _hotspot(variant, site, chain.frames, scale * chain.time_share, allocating)
        held_by = hotspot.work == "loop" and scalar_loops.get(_fused_loop(chain.frames))
        yield replace(hotspot, work=forms.MATH, name=held_by) if held_by else hotspot
    allocated = sum(each.allocated_bytes or 0 for each in variant.profile.sites)
    if allocating and allocated:
        collecting = variant.profile.collection_share * (site.allocated_bytes or 0) / allocated
        yield _named(variant, site, collecting, allocating)


def _fused_loop(frames: tuple[str, ...]) -> tuple[str, ...]:
    """The frames that lead to the loop of a broadcast or a reduction, if it is in one."""
    leading = (frames[: at + 1] for at, frame in enumerate(frames) if frame in _FUSING)
    return next(leading, ())[:OUTER_FRAMES]


def _maths_in(chain: Chain) -> str:
    return next((found[1] for frame in chain.frames if (found := re.match(_ELEMENTARY, frame))), "")


def _scalar_loops(variant: ProfiledVariant, site: Site) -> dict[tuple[str, ...], str]:
    """The fused loops on this site's line that a maths function keeps from SIMD, with its name.

    The processor runs ahead, so most samples land on the store or the branch that waits for it.
    """
    shares = defaultdict[tuple[str, ...], dict[str, float]](lambda: defaultdict(float))
    place = (site.file, site.line)
    called: list[Chain] = []
    for each in variant.profile.sites:
        if (each.file, each.line) == place:
            for chain in each.chains:
                shares[_fused_loop(chain.frames)][_maths_in(chain)] += chain.time_share
        elif place in each.callers:
            called += each.chains
    # The loop's body may be a function of the user's, whose samples go to its own lines.
    if len(loops := list(filter(None, shares))) == 1:
        for chain in called:
            shares[loops[0]][_maths_in(chain)] += chain.time_share
    return {
        loop: max(filter(None, parts), key=parts.__getitem__)
        for loop, parts in shares.items()
        if loop and parts[""] < (1 - MATH_PART) * sum(parts.values())
    }


def _hotspot(
    variant: ProfiledVariant,
    site: Site,
    frames: tuple[str, ...],
    share: float,
    allocating: Advice | None,
) -> Hotspot:
    def below(pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.match(pattern, frame) for frame in frames)), None)

    if below(rf"(?i)\S* \S*(?:{_TUNED})"):
        return Hotspot(site, share, forms.INVERSE if below(r"inv dense\.jl") else "tuned", "inv")
    if below(r"_+generic_mat\w+mul|generic_lufact|generic_\w+mul\w*! matmul"):
        return Hotspot(site, share, forms.FALLBACK, site.callee or "*")
    if (
        below(r"(?:[gs]etindex|_setindex_scalar)\S* sparse")
        and allocating is not forms.SPARSE_COPIES
    ):
        return Hotspot(site, share, forms.SPARSE_INDEXING)
    for pattern, advice in _BY_FRAME:
        # The runtime and Base divide for their own ends, such as a range's length.
        if (found := below(pattern)) and (
            advice is not forms.REMAINDER or found.string == frames[0]
        ):
            return Hotspot(site, share, advice, found[1] if found.groups() else "^")
    if frames[:1] == ("length string.jl",):
        return Hotspot(site, share, forms.STRING_LENGTH, "length")
    if below(_ON_STRINGS):
        return Hotspot(site, share, forms.STRINGS, site.callee or "")
    if allocating:
        return _named(variant, site, share, allocating)
    if below(r"i?jl_apply_generic"):
        return _named(variant, site, share, forms.DISPATCH)
    if site.callee in ("in", "∉", "findfirst") and not below(r"\S+ (?:dict|set|range)\.jl"):
        repeated = nearest_loops(variant, site)[2]
        return Hotspot(site, share, forms.SEARCH if repeated else "library", site.callee)
    is_routine = below(r"\S+ (?:sort|dict|set|linalg|sparse\w+|io|gmp|mpfr)\.jl")
    if is_routine:
        return Hotspot(site, share, "library")
    in_callee = _fused_loop(frames) and not frames[0].endswith(" broadcast.jl")
    return Hotspot(site, share, "loop", site.callee or "" if in_callee else "")


def _named(variant: ProfiledVariant, site: Site, share: float, advice: Advice) -> Hotspot:
    if advice is not forms.DISPATCH:
        return Hotspot(site, share, advice, site.callee or "")
    named = " and ".join(each.name for each in variant.experiments.origins[:MOST_ORIGINS])
    return Hotspot(site, share, advice, named or "what `@code_warntype` shows in red")


def _allocating(variant: ProfiledVariant, site: Site) -> Advice | None:
    """What the allocations on this site's line are a sign of, if they are enough to cost."""
    line = [
        each for each in variant.profile.sites if (each.file, each.line) == (site.file, site.line)
    ]
    time_ns = variant.time_ns * sum(each.time_share for each in line)
    frames = " ".join(frame for each in line for chain in each.chains for frame in chain.frames)
    arrays = sum(each.allocated_types.get(name, 0) for each in line for name in _ARRAY_TYPES)
    boxes = sum(each.allocations for each in line) - arrays
    listed = any(each.get("line") == f"{site.file}:{site.line}" for each in variant.dispatch_sites)
    suspected = listed or "jl_apply_generic" in frames
    allocated = sum(each.allocated_bytes or 0 for each in line)
    strings = sum(each.allocated_types.get("String", 0) for each in line)
    if strings > STRING_PART * (boxes + arrays) and "jl_apply_generic" not in frames:
        return forms.STRINGS if (boxes + arrays) * BOX_NS + allocated > time_ns else None
    if (
        suspected
        and boxes > arrays
        and boxes * BOX_NS > time_ns
        and allocated < boxes * SMALL_BYTES
    ):
        return forms.DISPATCH
    if not arrays or allocated * COPY_NS_PER_BYTE + arrays * BOX_NS < time_ns:
        return None
    if allocated < BEYOND_THE_ANSWER * variant.output_bytes:
        return None
    if "sparse" in frames:
        return forms.SPARSE_COPIES
    if extends_itself(variant.tree(site.file), site.line, ("cat", "vcat", "hcat")):
        return forms.GROWING
    return forms.SMALL_ARRAYS if allocated < SMALL_BYTES * arrays / 2 else forms.ARRAYS
