package trekbot

import "testing"

func TestAnAddressSaysWhetherToUseTLSAndToAvoidProxies(t *testing.T) {
	for _, c := range []struct {
		server            string
		hasCA, tls, local bool
	}{
		{"127.0.0.1:7", false, false, true},
		{"127.8.9.1:7", true, true, true},
		{"LocalHost:7", false, false, true},
		{"[::1]:7", false, false, true},
		{"https://localhost:7/", false, true, true},
		{"arena.example:7", false, true, false},
		{"127.0.0.1.example:7", false, true, false},
		{"http://arena.example:7", true, false, false},
		{"unix:/run/a b.sock", true, false, true},
	} {
		got, err := parseAddress(c.server, c.hasCA)
		if err != nil || got.tls != c.tls || got.local != c.local {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestABadAddressIsAnErrorThatShowsTheForms(t *testing.T) {
	for _, server := range []string{"arena", "a:0", "a:65536", "ftp://a:7", "a:7/x", "unix:", "::1:7"} {
		_, err := parseAddress(server, false)
		wantError(t, err, "write HOST:PORT")
	}
}
