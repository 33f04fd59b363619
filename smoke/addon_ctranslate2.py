"""CTranslate2. It has no single operations, so this writes a model of one layer."""

import tempfile

import numpy

from standalone_addon import StandaloneAdapter


class Adapter(StandaloneAdapter):
    def transformer_layer(self, embeddings, weights):
        import ctranslate2

        count, width = embeddings.shape
        model = ctranslate2.specs.TransformerDecoderModelSpec.from_config(1, 1, pre_norm=True)
        decoder, layer = model.decoder, model.decoder.layer[0]
        decoder.embeddings.weight, decoder.scale_embeddings = embeddings, False
        decoder.position_encodings.encodings = numpy.zeros_like(embeddings)
        for norm in (layer.self_attention.layer_norm, layer.ffn.layer_norm, decoder.layer_norm):
            norm.gamma, norm.beta = numpy.ones(width, "float32"), numpy.zeros(width, "float32")
        layer.self_attention.linear[0].weight = numpy.concatenate(weights[:3])
        layer.self_attention.linear[1].weight = weights[3]
        layer.ffn.linear_0.weight, layer.ffn.linear_1.weight = weights[4:]
        decoder.projection.weight = embeddings
        model.register_vocabulary(["<s>", "</s>", "<unk>"] + [str(token) for token in range(3, count)])
        model.validate()
        model.optimize()
        with tempfile.TemporaryDirectory() as folder:
            model.save(folder)
            device = {"device": "cuda", "device_index": self.index} if self.on_gpu else {}
            generator = ctranslate2.Generator(folder, compute_type="float32", **device)
        with self.recording():
            logits = generator.forward_batch([list(range(count))])
        is_on_gpu, index = logits.device == "cuda", logits.device_index
        on_host = logits.to_device(ctranslate2.Device.cpu) if is_on_gpu else logits
        return {"y": self.placed(numpy.array(on_host)[0], is_on_gpu, index)}
