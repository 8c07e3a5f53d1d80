workspace(name = "connrig")

load("//third_party:stand_ins.bzl", "stand_ins")

stand_ins()
