blueprint:
  name: "doorward: notify a phone"
  description: >-
    Tells a phone of the bell, a stranger, a refusal or an alarm, with the snapshot if the door sends one.
  domain: automation
  homeassistant:
    min_version: "2024.10.0"
  input:
    events:
      name: Events
      description: The door's Bell, Stranger, Decision and Alarm events.
      selector:
        entity:
          multiple: true
          filter:
            - domain: event
              integration: mqtt
    kinds:
      name: Tell me of
      default: [bell, denied, forced_open, held_open]
      selector:
        select:
          multiple: true
          options:
            - { value: bell, label: The bell }
            - { value: stranger, label: A stranger }
            - { value: denied, label: A refusal }
            - { value: granted, label: Someone let in }
            - { value: forced_open, label: The door opened while locked }
            - { value: held_open, label: The door left open }
    notifier:
      name: Phone
      description: Its notify action, such as notify.mobile_app_pixel.
      selector:
        text:
    snapshot:
      name: Snapshot
      description: The door's Snapshot image, if it sends snapshots to Home Assistant.
      default: ""
      selector:
        entity:
          filter:
            - domain: image

mode: queued

variables:
  kinds: !input kinds
  snapshot: !input snapshot

triggers:
  - trigger: state
    entity_id: !input events
    not_from: unavailable
    not_to: [unavailable, unknown]

conditions:
  - condition: template
    value_template: >-
      {{ trigger.from_state is not none and trigger.to_state is not none
         and trigger.to_state.attributes.get('event_type') in kinds }}

actions:
  - action: !input notifier
    data:
      title: "{{ trigger.to_state.name }}"
      message: >-
        {% set event = trigger.to_state.attributes %}
        {% if event.event_type == 'denied' %}Refused: {{ event.reason }}
        {%- if event.get('person') %} (taken for {{ event.person }}){% endif %}
        {%- elif event.event_type == 'granted' %}{{ 'Recognised, while only observing' if event.get('observed')
        else 'Let in' }}: {{ event.get('person') or event.get('guest') or 'a guest' }}
        {%- else %}{{ event.reason[:1] | upper }}{{ event.reason[1:] }}{% endif %}
      # Only a picture that came with this event, and not an earlier visitor's.
      data: >-
        {% set fresh = snapshot and trigger.to_state.attributes.event_type in ['bell', 'stranger', 'denied']
           and (as_timestamp(trigger.to_state.state) - as_timestamp(states(snapshot), 0)) | abs < 2 %}
        {{ {'image': '/api/image_proxy/' ~ snapshot} if fresh else {} }}
