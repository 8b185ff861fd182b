package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sentinel/internal/store"
)

// notify sends the waiting notices to the operator's webhook, if one is set.
func (s *Service) notify(ctx context.Context) error {
	for s.Settings.NotifyWebhook != "" {
		notice, err := s.Store.TakeNotice(ctx)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		if err == nil {
			err = s.post(ctx, notice.Text)
		}
		if err == nil {
			err = s.Store.NoticeSent(ctx, notice.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) post(ctx context.Context, text string) error {
	// Slack reads <...> as a mention or a link; other receivers read @name and [text](url) so.
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(", "://", ":\u200b//").Replace(text)
	body, err := json.Marshal(map[string]any{"text": strings.TrimSpace(text + "\n" + s.Settings.PublicURL), "mrkdwn": false, "unfurl_links": false})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Settings.NotifyWebhook, bytes.NewReader(body))
	if err != nil {
		return errors.New("SENTINEL_NOTIFY_WEBHOOK is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which is a secret
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
