package server

import "github.com/tarry/tarry/internal/glossary"

// LoadGlossary reads GlossaryFile, unless it has been read already. [Start] calls it. Call it earlier
// to find a bad file before slow work, such as a model's download.
func (c *Config) LoadGlossary() (err error) {
	if c.glossary == nil {
		c.glossary, err = glossary.Load(c.GlossaryFile)
	}
	return err
}

// ReloadGlossary reads [Config.GlossaryFile] again, for the requests that come later. After an
// error, the old terms stay in force.
func (s *Server) ReloadGlossary() error {
	file, err := glossary.Load(s.cfg.GlossaryFile)
	if err == nil {
		s.glossary.Store(file)
	}
	return err
}
