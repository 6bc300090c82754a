"""Mistakes with torch, or that torch repairs, each followed by its repair."""

import numpy as np
import torch


def tide_height(hours, speeds):
    phases = np.outer(hours, speeds)
    waves = np.sin(phases)  # planted: tide_height
    amplitudes = 1 / (1 + speeds)
    return waves @ amplitudes


def tide_height_repaired(hours, speeds):
    phases = np.outer(hours, speeds)
    waves = torch.from_numpy(phases).sin().numpy()
    amplitudes = 1 / (1 + speeds)
    return waves @ amplitudes


def margin_loss(features, weights):
    penalty = 0.01 * weights.square().sum()
    losses = []
    for row in features:  # planted: margin_loss
        losses.append(torch.relu(1 - row @ weights))  # planted: margin_loss
    return torch.stack(losses).mean() + penalty


def margin_loss_repaired(features, weights):
    penalty = 0.01 * weights.square().sum()
    losses = torch.relu(1 - features @ weights)
    return losses.mean() + penalty


def weighted_scatter(x, weights):
    centred = x - x.mean(dim=0)
    weighted = centred * weights[:, None]
    scatter = (weighted[:, :, None] * centred[:, None, :]).sum(dim=0)  # planted: weighted_scatter
    return scatter / weights.sum()


def weighted_scatter_repaired(x, weights):
    centred = x - x.mean(dim=0)
    weighted = centred * weights[:, None]
    scatter = weighted.T @ centred
    return scatter / weights.sum()
