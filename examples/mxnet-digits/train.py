"""Trains a small convolutional network on 28 x 28 digits that it draws itself, with each batch split over two GPUs."""

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon
from tqdm import trange

# The bars of a seven-segment display, as (top, bottom, left, right), and those that each digit lights.
BARS = {
    "a": (4, 6, 9, 19),
    "b": (4, 15, 17, 19),
    "c": (13, 24, 17, 19),
    "d": (22, 24, 9, 19),
    "e": (13, 24, 9, 11),
    "f": (4, 15, 9, 11),
    "g": (13, 15, 9, 19),
}
DIGITS = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]
BATCH = 64


def draw(count, random):
    labels = random.integers(10, size=count)
    images = np.zeros((count, 1, 28, 28), "float32")
    for image, label in zip(images, labels, strict=True):
        for top, bottom, left, right in map(BARS.get, DIGITS[label]):
            image[0, top:bottom, left:right] = 1
        image[0] = np.roll(image[0], random.integers(-2, 3, size=2), (0, 1))
    return mx.nd.array(images + random.normal(0, 0.2, images.shape)), mx.nd.array(labels)


def find_devices():
    try:
        count = mx.context.num_gpus()
    except mx.MXNetError:
        count = 0
    return [mx.gpu(number) for number in range(min(count, 2))] or [mx.cpu(0), mx.cpu(1)]


def main():
    random, devices = np.random.default_rng(0), find_devices()
    mx.random.seed(0)
    net = gluon.nn.HybridSequential()
    for channels in (8, 16):
        net.add(gluon.nn.Conv2D(channels, 5, activation="relu"), gluon.nn.MaxPool2D())
    net.add(gluon.nn.Dense(10))
    net.initialize(mx.init.Xavier(), ctx=devices)
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.005})
    loss = gluon.loss.SoftmaxCrossEntropyLoss()

    for _ in trange(100, disable=None):
        images, labels = (gluon.utils.split_and_load(array, devices) for array in draw(BATCH, random))
        with autograd.record():
            losses = [loss(net(part), truth) for part, truth in zip(images, labels, strict=True)]
        autograd.backward(losses)
        trainer.step(BATCH)

    images, labels = draw(500, random)
    guesses = net(images.as_in_context(devices[0])).argmax(axis=1).asnumpy()
    net.save_parameters("digits.params")
    print(f"accuracy {(guesses == labels.asnumpy()).mean():.2f} on {devices}")


if __name__ == "__main__":
    main()
