"""XGBoost. It falls back on the CPU with only a warning, and its configuration then says so."""

import json

from standalone_addon import StandaloneAdapter


class Adapter(StandaloneAdapter):
    def regression_stump(self, x, target):
        import xgboost

        device = "cuda:{}".format(self.index) if self.on_gpu else "cpu"
        settings = {"device": device, "max_depth": 1, "eta": 1, "lambda": 0, "base_score": 0}
        with self.recording():
            data = xgboost.DMatrix(x, target)
            model = xgboost.train(settings, data, 1)
            y = model.predict(data)
        kind, _, index = json.loads(model.save_config())["learner"]["generic_param"]["device"].partition(":")
        return {"y": self.placed(y, kind == "cuda", index)}
