package embed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

// weights is a safetensors file, mapped for the life of the process: pages
// that are never read, such as most of the word table, cost no memory.
type weights struct {
	header map[string]gjson.Result
	data   []byte
	err    error // the first tensor that was not as expected
}

func mapWeights(path string) (*weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	if len(content) < 8 || binary.LittleEndian.Uint64(content) > uint64(len(content)-8) {
		return nil, errors.New("the weights are cut short")
	}
	end := 8 + binary.LittleEndian.Uint64(content)
	return &weights{header: gjson.ParseBytes(content[8:end]).Map(), data: content[end:]}, nil
}

// tensor views n little-endian floats in place.
func (w *weights) tensor(name string, n int) []float32 {
	start, end := w.header[name].Get("data_offsets.0").Uint(), w.header[name].Get("data_offsets.1").Uint()
	if start > end || end > uint64(len(w.data)) || end-start != uint64(4*n) {
		if w.err == nil {
			w.err = fmt.Errorf("the weights lack %s", name)
		}
		return nil
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&w.data[start])), n)
}

func (w *weights) affine(name string, in, out int) affine {
	return affine{weight: w.tensor(name+".weight", in*out), bias: w.tensor(name+".bias", out)}
}

func openBERT(path string) (*bert, error) {
	w, err := mapWeights(path)
	if err != nil {
		return nil, err
	}
	m := &bert{
		words:     w.tensor("embeddings.word_embeddings.weight", 30522*width),
		positions: w.tensor("embeddings.position_embeddings.weight", 512*width),
		segments:  w.tensor("embeddings.token_type_embeddings.weight", 2*width),
		norm:      w.affine("embeddings.LayerNorm", 1, width),
		exp:       newCurve(math.Exp),
		normal:    newCurve(normalShare),
	}
	for i := range m.layers {
		part := func(name string, in, out int) affine {
			return w.affine(fmt.Sprintf("encoder.layer.%d.%s", i, name), in, out)
		}
		m.layers[i] = layer{
			query:     part("attention.self.query", width, width),
			key:       part("attention.self.key", width, width),
			value:     part("attention.self.value", width, width),
			mix:       part("attention.output.dense", width, width),
			mixNorm:   part("attention.output.LayerNorm", 1, width),
			widen:     part("intermediate.dense", width, 4*width),
			narrow:    part("output.dense", 4*width, width),
			finalNorm: part("output.LayerNorm", 1, width),
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	return m, nil
}
