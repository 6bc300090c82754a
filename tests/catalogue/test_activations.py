"""The activations against torch.nn.functional in float64, given MXNet's constants."""

import numpy as np
import pytest

from catalogue.calls import assert_agrees, call, variants

torch = pytest.importorskip("torch")
F = torch.nn.functional

DEFINITIONS = {
    "relu": F.relu,
    "leaky_relu": lambda x: F.leaky_relu(x, 0.25),
    "elu": lambda x: F.elu(x, 0.25),
    "selu": F.selu,
    "gelu": F.gelu,
    "hard_sigmoid": lambda x: F.hardtanh(0.2 * x + 0.5, 0, 1),
    "sigmoid": F.sigmoid,
    "tanh": F.tanh,
    "softrelu": lambda x: F.softplus(x, threshold=200),
    "log_sigmoid": F.logsigmoid,
    "mish": F.mish,
    "softsign": F.softsign,
    "softmax": lambda x, axis: F.softmax(x, axis - 1),
    "log_softmax": lambda x, axis: F.log_softmax(x, axis - 1),
    "softmin": lambda x, axis: F.softmax(-x, axis - 1),
    "softmax_activation": lambda x, kind: F.softmax(x, {"instance": 2, "channel": 1}[kind]),
    "softmax_output": lambda x, label: F.softmax(x, 1),
}
ORDINARY = np.random.default_rng(0).normal(0, 2, 24)
EDGES = np.array([-100, 100, 0, -2.5, 2.5, -20.5, 20.5, 1e-3] * 3)


def inputs_for(workload, values):
    if workload == "softmax_activation":
        return [[values.reshape(2, 3, 4), kind] for kind in ("instance", "channel")]
    x = values.reshape(4, 6)
    if workload == "softmax_output":
        return [[x, np.eye(6, dtype=x.dtype)[[5, 0, 2, 2]]]]
    return [[x, 1], [x, 2]] if workload in ("softmax", "log_softmax", "softmin") else [[x]]


def expected_of(workload, inputs, incoming):
    x = torch.tensor(inputs[0], dtype=torch.float64, requires_grad=True)
    y = DEFINITIONS[workload](x, *inputs[1:])
    if workload == "softmax_output":
        loss = 0.5 * F.cross_entropy(x, torch.tensor(inputs[1]).argmax(1))
    else:
        loss = (y * torch.tensor(incoming)).sum()
    return y.detach().numpy(), torch.autograd.grad(loss, x)[0].numpy()


@pytest.mark.parametrize(("workload", "mode", "variant"), variants(DEFINITIONS))
def test_an_activation_is_torchs_at_ordinary_values_corners_and_100(workload, mode, variant):
    for dtype in ("float32", "float64"):
        for values in (ORDINARY, EDGES):
            for inputs in inputs_for(workload, values.astype(dtype)):
                incoming = ORDINARY[::-1].astype(dtype).reshape(inputs[0].shape)
                expected = expected_of(workload, inputs, incoming)
                if mode == "forward":
                    assert_agrees(call(variant, inputs), expected[0], dtype, typical=0.1)
                else:
                    assert_agrees(call(variant, [*inputs, incoming]), expected, dtype, typical=0.1)
